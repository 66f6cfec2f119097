#include "src/workload/generate/disassembly.hpp"

#include <elf.h>

#include <cstddef>
#include <sstream>

#include "host/binary_file.hpp"
#include "support/catch.hpp"
#include "support/host.hpp"

namespace tracefab::test {
namespace {

Address hex_address(const std::string& text) {
    return Address{std::stoull(text, nullptr, 16)};
}

Address target_of(const Disassembly::Line& branch) {
    return hex_address(branch.operands.substr(branch.operands.rfind(',') + 1));
}

BranchKind kind_of_mnemonic(const std::string& mnemonic) {
    static const std::map<std::string, BranchKind> kinds{{"b", BranchKind::Jump},
                                                         {"b.ne", BranchKind::Conditional},
                                                         {"bl", BranchKind::Call},
                                                         {"br", BranchKind::IndirectJump},
                                                         {"blr", BranchKind::IndirectCall},
                                                         {"ret", BranchKind::Return},
                                                         {"eret", BranchKind::TrapReturn},
                                                         {"isb", BranchKind::Barrier},
                                                         {"add", BranchKind::None},
                                                         {"subs", BranchKind::None},
                                                         {"mov", BranchKind::None},
                                                         {"stp", BranchKind::None},
                                                         {"ldp", BranchKind::None},
                                                         {"msr", BranchKind::None},
                                                         {"svc", BranchKind::None},
                                                         {"wfi", BranchKind::None},
                                                         // RISC-V, where the names differ.
                                                         {"j", BranchKind::Jump},
                                                         {"bne", BranchKind::Conditional},
                                                         {"jal", BranchKind::Call},
                                                         {"jr", BranchKind::IndirectJump},
                                                         {"jalr", BranchKind::IndirectCall},
                                                         {"sret", BranchKind::TrapReturn},
                                                         {"addi", BranchKind::None},
                                                         {"li", BranchKind::None},
                                                         {"sd", BranchKind::None},
                                                         {"ld", BranchKind::None},
                                                         {"csrw", BranchKind::None}};
    return kinds.at(mnemonic);
}

std::istringstream binutils(const std::string& triplet, const std::string& command, const std::filesystem::path& file) {
    const CommandResult result = shell(triplet + "-" + command + " " + quoted_word(file));
    REQUIRE(result.status == 0);
    REQUIRE(result.err.empty());
    return std::istringstream(result.out);
}

}  // namespace

Disassembly::Disassembly(const Mapping& image) {
    const ScratchDir scratch;
    const std::filesystem::path file = scratch / "image";
    write_whole_file(file, *image.file);
    is_arm_ = get_le<std::uint16_t>(ByteView(*image.file).subspan(offsetof(Elf64_Ehdr, e_machine))) == EM_AARCH64;
    const std::string triplet = is_arm_ ? "aarch64-linux-gnu" : "riscv64-linux-gnu";
    binutils(triplet, "readelf --all --enable-checks", file);

    std::istringstream listing = binutils(triplet, "objdump -d --no-show-raw-insn", file);
    for (std::string text; std::getline(listing, text);) {
        if (text.find(":\t") != std::string::npos) {
            std::istringstream words(text);
            std::string address;
            Line line;
            words >> address >> line.mnemonic >> std::ws;
            std::getline(words, line.operands);
            lines_[hex_address(address)] = line;
        }
    }
    std::istringstream table = binutils(triplet, "nm --portability", file);
    for (std::string text; std::getline(table, text);) {
        std::string name;
        std::string type;
        std::uint64_t start = 0;
        std::uint64_t size = 0;
        std::istringstream(text) >> name >> type >> std::hex >> start >> size;
        symbols_[name] = Address{start};
        for (auto line = lines_.lower_bound(Address{start}); line != lines_.lower_bound(Address{start + size});
             ++line) {
            line->second.function = name;
        }
    }
}

bool Disassembly::agrees(const Block& block) const {
    for (std::uint32_t index = 0; index + 1 < block.count; ++index) {
        const Line& line = at(block.address_of(index));
        if (kind_of_mnemonic(line.mnemonic) != BranchKind::None || line.mnemonic == "svc") {
            return false;
        }
    }
    const auto after = lines_.lower_bound(block.end());
    const Line& last = last_of(block);
    if (std::distance(lines_.find(block.start), after) != block.count) {
        return false;
    }
    const BranchKind kind = last.mnemonic == "wfi" && is_arm_ ? BranchKind::Wait : kind_of_mnemonic(last.mnemonic);
    if (last.function.empty() || kind != block.branch) {
        return false;
    }
    switch (block.branch) {
        case BranchKind::None: return !block.taken && block.next == block.end();
        case BranchKind::Wait:
        case BranchKind::Barrier: return block.taken && block.next == block.end();
        case BranchKind::Conditional: return block.next == (block.taken ? target_of(last) : block.end());
        case BranchKind::Jump:
        case BranchKind::Call: return block.taken && block.next == target_of(last);
        default: return block.taken;
    }
}

void Disassembly::check(std::span<const CpuEvent> events) const {
    const Block* previous = nullptr;
    for (const CpuEvent& event : events) {
        if (const auto* trap = std::get_if<Trap>(&event)) {
            REQUIRE(previous != nullptr);
            if (trap->kind == TrapKind::SystemCall) {
                REQUIRE((last_of(*previous).mnemonic == "svc" || at(previous->end()).mnemonic == "ecall"));
            } else {
                REQUIRE(last_of(*previous).mnemonic == "wfi");
            }
            REQUIRE(trap->return_address == previous->end());
            previous = nullptr;
            continue;
        }
        const auto& block = std::get<Block>(event);
        const bool follows =
            previous == nullptr || (previous->branch != BranchKind::None && previous->next == block.start);
        if (!follows || !agrees(block)) {
            FAIL("the block at " << std::hex << raw(block.start) << " does not follow from the code");
        }
        previous = &block;
    }
}

}  // namespace tracefab::test
