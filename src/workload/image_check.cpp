#include "workload/image_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "host/input_error.hpp"
#include "host/lists.hpp"

namespace tracefab {
namespace {

/// With more than these, no mapping that is still to come will explain them all.
constexpr std::size_t most_strays = 65'536;

/// Whether a decoder that walks the mapping from the block's start finds that block.
bool holds_block(const Mapping& mapping, const Block& block, const Isa& isa, bool is_armv9) {
    const auto reported = [=](BranchKind kind) {
        return kind != BranchKind::Wait || is_armv9 ? kind : BranchKind::None;
    };
    if (block.start < mapping.start || block.end() - mapping.start > mapping.size ||
        mapping.file_offset + (block.end() - mapping.start) > mapping.file->size()) {
        return false;
    }
    const std::uint8_t* const code = mapping.file->data() + mapping.file_offset;
    Instruction found;
    Address at = block.start;
    for (std::uint32_t index = 0; index < block.count; ++index, at = at + found.size) {
        if (reported(found.branch) != BranchKind::None || at >= block.end()) {
            return false;
        }
        std::uint32_t opcode = 0;
        std::memcpy(&opcode, code + (at - mapping.start), std::min<std::size_t>(sizeof opcode, block.end() - at));
        found = isa.classify(opcode, at);
    }
    const bool holds = at == block.end() && reported(found.branch) == reported(block.branch) &&
                       (!block.taken || found.target.value_or(block.next) == block.next);
    if (holds && !is_armv9 && found.level != 0 && found.branch != BranchKind::Wait) {
        throw InputError(
            mapping.path,
            fmt::format("the workload runs a branch of Armv9 at {:#x}, which this platform's cores lack and "
                        "their decoders would pass over; use a platform such as n2",
                        raw(block.address_of(block.count - 1))));
    }
    return holds;
}

}  // namespace

void ImageCheck::add(const std::vector<Mapping>& mappings) {
    for (const Mapping& mapping : mappings) {
        if (known_.emplace(mapping.start, mapping.size, mapping.file_offset, mapping.file.get()).second) {
            mappings_.push_back(mapping);
            std::erase_if(strays_,
                          [&](const Stray& stray) { return holds_block(mapping, stray.block, *stray.isa, is_armv9_); });
        }
    }
}

bool ImageCheck::is_in_an_image(const Block& block, const Isa& isa) {
    const auto image =
        std::ranges::find_if(mappings_, [&](const Mapping& each) { return holds_block(each, block, isa, is_armv9_); });
    if (image == mappings_.end()) {
        return false;
    }
    std::rotate(mappings_.begin(), image, image + 1);
    return true;
}

std::vector<Mapping> ImageCheck::strays() const {
    return list_of(strays_, [](const Stray& stray) {
        return Mapping{stray.block.start, stray.block.end() - stray.block.start};
    });
}

void ImageCheck::look_at(const RecordedTask& task, const RecordedChunk& chunk) {
    if (strays_.size() >= most_strays) {
        return;
    }
    add(task.initial_mappings);
    for (const RecordedTrap& trap : chunk.traps) {
        add(trap.request.mappings);
    }
    for (const CpuEvent& event : chunk.new_blocks) {
        const auto& block = std::get<Block>(event);
        if (!is_in_an_image(block, *task.isa) && stray_places_.emplace(block.start, block.end()).second) {
            strays_.push_back({block, task.isa});
        }
    }
}

}  // namespace tracefab
