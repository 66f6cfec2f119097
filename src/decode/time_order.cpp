#include "decode/time_order.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <set>
#include <system_error>
#include <utility>

namespace tracefab::decode {
namespace {

constexpr std::size_t entries_in_block = 2048;

void check_temporary_file(bool worked) {
    if (!worked) {
        throw InputError("a temporary file", "it is needed to put the CPUs' trace in order, but: " +
                                                 std::generic_category().message(errno));
    }
}

}  // namespace

void TimeOrder::add(const InstructionRange& range) {
    if (lanes_.empty()) {
        consumer_(range);
        return;
    }
    Lane& lane = lanes_[range.where.cpu];
    lane.newest.push_back({lane.timestamp, range});
    if (lane.newest.size() == entries_in_block) {
        save(lane);
    }
}

void TimeOrder::save(Lane& lane) {
    if (!file_) {
        std::error_code no_folder;
        std::string name = std::filesystem::temp_directory_path(no_folder) / "tracefab-XXXXXX";
        const int descriptor = mkstemp(name.data());
        check_temporary_file(descriptor >= 0 && unlink(name.c_str()) == 0);
        file_.reset(fdopen(descriptor, "w+b"));
        check_temporary_file(file_ != nullptr);
    }
    lane.saved.push_back(std::ftell(file_.get()));
    check_temporary_file(std::fwrite(lane.newest.data(), sizeof(Entry), entries_in_block, file_.get()) ==
                         entries_in_block);
    lane.newest.clear();
}

const TimeOrder::Entry* TimeOrder::front(Lane& lane) {
    if (lane.next == lane.oldest.size()) {
        lane.next = 0;
        if (lane.saved.empty()) {
            lane.oldest = std::exchange(lane.newest, {});
        } else {
            lane.oldest.resize(entries_in_block);
            check_temporary_file(std::fseek(file_.get(), lane.saved.front(), SEEK_SET) == 0 &&
                                 std::fread(lane.oldest.data(), sizeof(Entry), entries_in_block, file_.get()) ==
                                     entries_in_block);
            lane.saved.pop_front();
        }
    }
    return lane.oldest.empty() ? nullptr : &lane.oldest[lane.next];
}

void TimeOrder::finish() {
    std::set<std::pair<std::uint64_t, CpuId>> fronts;
    const auto enlist = [&](CpuId cpu) {
        if (const Entry* entry = front(lanes_.at(cpu))) {
            fronts.emplace(entry->timestamp, cpu);
        }
    };
    for (const auto& [cpu, lane] : lanes_) {
        enlist(cpu);
    }
    while (!fronts.empty()) {
        const auto [timestamp, cpu] = fronts.extract(fronts.begin()).value();
        Lane& lane = lanes_.at(cpu);
        for (const Entry* entry = front(lane); entry != nullptr && entry->timestamp == timestamp; entry = front(lane)) {
            consumer_(entry->range);
            ++lane.next;
        }
        enlist(cpu);
    }
}

}  // namespace tracefab::decode
