#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <unordered_map>
#include <vector>

#include "files/elf/address_space.hpp"
#include "tracefab/formats/isa/isa.hpp"

namespace tracefab::imports {

/// The instructions of one address space, each classified when it first runs.
class CodeTable {
public:
    static constexpr std::uint64_t most_code_bytes = 64 * mebibyte;

    struct Entry {
        std::uint32_t opcode = 0;
        std::int32_t distance = 0;    ///< To the target of a direct branch.
        std::uint32_t plain_run = 0;  ///< Instructions from here on that are known to be plain.
        BranchKind branch = BranchKind::None;
        std::uint8_t size = 0;  ///< Zero where there is no code.
        bool is_direct = false;
        bool is_system_call = false;

        bool is_plain() const { return size == Block::full_size && branch == BranchKind::None && !is_system_call; }
    };

    /// `space` must last for as long as instructions are asked for. `pages` counts those of all tables.
    CodeTable(const Isa& isa, const AddressSpace& space, std::uint64_t& pages);

    const Isa& isa() const { return isa_; }
    bool is_aligned(Address address) const { return raw(address) % (1U << alignment_bits_) == 0; }
    /// Of an aligned address. Throws std::length_error beyond most_code_bytes.
    const Entry& at(Address address) {
        Entry& entry = slot_of(address);
        if (entry.size == 0) [[unlikely]] {
            fetch(address, entry);
        }
        return entry;
    }
    /// How many of the next `most` instructions are plain.
    std::uint32_t plain_run(Address start, std::uint32_t most) {
        std::uint32_t& known = slot_of(start).plain_run;
        while (known < most && at(start + known * Block::full_size).is_plain()) {
            ++known;
        }
        return std::min(known, most);
    }
    /// Takes a log's word for the instruction, over that of an image. False if an earlier one at that address had
    /// another effect on the flow.
    bool learn(Address address, std::uint32_t opcode) {
        Entry& entry = slot_of(address);
        return (entry.size != 0 && entry.opcode == opcode) || learn_anew(address, opcode, entry);
    }

    /// The mappings in which code ran, with what it has learnt in and beside them.
    CodeMap used_code() const;

private:
    static constexpr std::uint64_t page_size = kibibyte;

    struct RecentPage {
        std::uint64_t number = UINT64_MAX;
        Entry* entries = nullptr;
    };

    Entry& slot_of(Address address) {
        const std::uint64_t number = raw(address) / page_size;
        RecentPage& recent = recent_[number % recent_.size()];
        if (recent.number != number) [[unlikely]] {
            recent = {number, page(number)};
        }
        return recent.entries[raw(address) % page_size >> alignment_bits_];
    }
    Entry* page(std::uint64_t number);
    Entry classified(Address address, std::uint32_t opcode) const;
    void fetch(Address address, Entry& entry);
    bool learn_anew(Address address, std::uint32_t opcode, Entry& entry);

    const Isa& isa_;
    const AddressSpace& space_;
    std::uint64_t& all_pages_;
    unsigned alignment_bits_;
    std::unordered_map<std::uint64_t, std::vector<Entry>> pages_;
    std::array<RecentPage, 512> recent_;
    std::map<Address, Mapping> used_;
    std::map<Address, std::uint32_t> learnt_;  ///< Opcodes that no image has.
};

}  // namespace tracefab::imports
