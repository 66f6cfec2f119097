#include "workload/import/code_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <stdexcept>

#include "files/recording/recording.hpp"

namespace tracefab::imports {
namespace {

/// No code is taken from there, so that no block or mapping runs from one half of the addresses into the other.
bool is_near_end_of_half(Address address) {
    return is_kernel_address(address) != is_kernel_address(address + 64 * kibibyte);
}

/// Makes the images that hold a log's opcodes. It takes them in the order of their addresses.
class Patcher {
public:
    explicit Patcher(const std::map<Address, Mapping>& images) : images_(images) {}

    void put(Address address, ByteView bytes) {
        const auto above = images_.upper_bound(address);
        const Mapping* below = above != images_.begin() ? &std::prev(above)->second : nullptr;
        if (below != nullptr && address + bytes.size() <= below->start + below->size) {
            std::shared_ptr<Bytes>& copy = copies_[below->file.get()];
            copy = copy ? copy : std::make_shared<Bytes>(*below->file);
            std::ranges::copy(bytes, &(*copy)[below->file_offset + (address - below->start)]);
            return;
        }
        constexpr std::uint64_t widest_hole = 16 * kibibyte;
        if (loose_.empty() || address > loose_.back().start + loose_.back().size + widest_hole ||
            (below != nullptr && below->start > loose_.back().start)) {
            open_ = std::make_shared<Bytes>();
            loose_.push_back({.start = address, .path = fmt::format("/logged/{:x}", raw(address)), .file = open_});
        }
        open_->resize(address - loose_.back().start);
        open_->insert(open_->end(), bytes.begin(), bytes.end());
        loose_.back().size = open_->size();
    }

    CodeMap result() const {
        CodeMap all = loose_;
        for (const auto& [start, image] : images_) {
            const auto copy = copies_.find(image.file.get());
            all.emplace_back(image).file = copy != copies_.end() ? copy->second : image.file;
        }
        return all;
    }

private:
    const std::map<Address, Mapping>& images_;
    std::map<const Bytes*, std::shared_ptr<Bytes>> copies_;
    CodeMap loose_;
    std::shared_ptr<Bytes> open_;  ///< Of the last of those.
};

}  // namespace

CodeTable::CodeTable(const Isa& isa, const AddressSpace& space, std::uint64_t& pages)
    : isa_(isa), space_(space), all_pages_(pages), alignment_bits_(std::countr_zero(isa.size_of(0))) {}

CodeTable::Entry* CodeTable::page(std::uint64_t number) {
    std::vector<Entry>& entries = pages_[number];
    if (entries.empty() && ++all_pages_ > most_code_bytes / page_size) {
        throw std::length_error("its instructions lie in more than 64 MiB of pages, which is the limit");
    }
    entries.resize(page_size >> alignment_bits_);
    return entries.data();
}

CodeTable::Entry CodeTable::classified(Address address, std::uint32_t opcode) const {
    const Instruction instruction = isa_.classify(opcode, address);
    return {.opcode = opcode,
            .distance = static_cast<std::int32_t>(instruction.target.value_or(address) - address),
            .branch = instruction.branch,
            .size = instruction.size,
            .is_direct = instruction.target.has_value(),
            .is_system_call = instruction.system_call};
}

void CodeTable::fetch(Address address, Entry& entry) {
    const ByteView bytes = space_.bytes_at(address);
    if (!is_near_end_of_half(address) && bytes.size() >= Block::short_size &&
        bytes.size() >= isa_.size_of(get_le<std::uint16_t>(bytes))) {
        std::uint32_t opcode = 0;
        std::memcpy(&opcode, bytes.data(), isa_.size_of(get_le<std::uint16_t>(bytes)));
        entry = classified(address, opcode);
        Mapping mapping = *space_.mapping_at(address);
        mapping.size = (address - mapping.start) + bytes.size();
        used_.try_emplace(mapping.start, std::move(mapping));
    }
}

bool CodeTable::learn_anew(Address address, std::uint32_t opcode, Entry& entry) {
    const Entry logged = classified(address, opcode);
    if (entry.size != 0 || is_near_end_of_half(address)) {
        return logged.size == entry.size && logged.branch == entry.branch && logged.distance == entry.distance &&
               logged.is_system_call == entry.is_system_call;
    }
    fetch(address, entry);
    if (entry.size == 0 || entry.opcode != opcode) {
        learnt_[address] = opcode;
    }
    entry = logged;
    return true;
}

CodeMap CodeTable::used_code() const {
    Patcher patcher(used_);
    for (const auto& [address, opcode] : learnt_) {
        Bytes bytes;
        put_le(bytes, opcode);
        patcher.put(address, ByteView(bytes).first(classified(address, opcode).size));
    }
    return patcher.result();
}

}  // namespace tracefab::imports
