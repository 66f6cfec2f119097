#include "end_to_end/tables.hpp"

#include <map>
#include <set>
#include <sstream>

#include "support/catch.hpp"

namespace tracefab::test {
namespace {

constexpr std::uint64_t page = 4096;

struct Walked {
    std::vector<std::uint64_t> data;
    std::set<std::uint64_t> tables;
};

using Entries = std::map<std::uint64_t, std::uint64_t>;

Entries read_entries(const Workspace& work) {
    std::istringstream rows(work.shell("tail -n +2 out/tables.csv | tr , ' '").out);
    Entries entries;
    for (std::string sink, address, entry; rows >> sink >> address >> entry;) {
        entries[std::stoull(address, nullptr, 16)] = std::stoull(entry, nullptr, 16);
    }
    return entries;
}

Walked walk_sg(const Entries& entries, std::uint64_t at) {
    enum Type { Last = 1, Normal = 2, Link = 3 };
    Walked walked{.tables = {at}};
    for (std::size_t steps = 0; steps < entries.size(); ++steps) {
        const std::uint64_t entry = entries.at(at);
        const std::uint64_t target = entry >> 4U << 12U;
        const std::uint64_t type = entry & 0xFU;
        const bool in_last_slot = at % page == page - 4;
        if (type == Link && in_last_slot) {
            walked.tables.insert(at = target);
            continue;
        }
        walked.data.push_back(target);
        if (type == Last) {
            return walked;
        }
        if (type != Normal || in_last_slot) {
            FAIL("a wrong entry at " << at);
        }
        at += 4;
    }
    FAIL("no last entry");
    return {};
}

Walked walk_catu(const Entries& entries, std::uint64_t table) {
    const auto slot = [&entries](std::uint64_t in, std::uint64_t number) {
        const auto entry = entries.find(in + 8 * number);
        return entry != entries.end() && entry->second % page == 1 ? entry->second - 1 : 0;
    };
    Walked walked;
    for (std::uint64_t previous = 0; table != 0; previous = std::exchange(table, slot(table, 511))) {
        REQUIRE(walked.tables.insert(table).second);
        REQUIRE(slot(table, 510) == previous);
        for (std::uint64_t number = 0; number < 256 && slot(table, number) != 0; ++number) {
            walked.data.push_back(slot(table, number));
        }
    }
    return walked;
}

std::uint64_t first_catu_table(const Workspace& work) {
    std::istringstream words(work.shell("grep SLADDR out/registers.csv | cut -d , -f 6").out);
    std::uint64_t low = 0;
    std::uint64_t high = 0;
    words >> std::hex >> low >> high;
    return high << 32U | low;
}

}  // namespace

std::vector<std::uint64_t> checked_table_pages(const Workspace& work) {
    const Walked walked = work.report("buffers.0.mode").string() == "sg"
                              ? walk_sg(read_entries(work), work.count("buffers.0.address"))
                              : walk_catu(read_entries(work), first_catu_table(work));
    CHECK(walked.data.size() * page == work.count("buffers.0.size"));
    std::set<std::uint64_t> all = walked.tables;
    all.insert(walked.data.begin(), walked.data.end());
    CHECK(all.size() == walked.tables.size() + walked.data.size());
    return walked.data;
}

}  // namespace tracefab::test
