// The corpus and the recipes for packets are as the manual gives them.
#include <iterator>
#include <set>

#include "end_to_end/manual_pages.hpp"
#include "end_to_end/tool.hpp"
#include "support/catch.hpp"
#include "support/truth_csv.hpp"

namespace tracefab::test {
namespace {

void bring_shipped_files(const Workspace& work) {
    work.shell("ln -s " + shipped("traces") + " " + shipped("configs") + " .");
}

/// For the damaged dumps of which the manual says that all decoders agree.
void check_against_decoders(const std::filesystem::path& folder) {
    const Json report = read_json(folder / "report.json");
    const auto count = [&report](const char* name) {
        return std::stoull(report.find("instructions")->find(name)->scalar());
    };
    const Addresses by_perf = judge_with_perf(folder).by_tid[1000];
    CHECK(by_perf.size() == count("delivered") + count("misleading"));
    CHECK_THAT(difference(judge_with_lister(folder).addresses(), by_perf), Catch::Equals(""));
    auto next = by_perf.begin();
    const Addresses delivered = delivered_addresses(read_truth(folder));
    CHECK(std::all_of(delivered.begin(), delivered.end(), [&](std::uint64_t address) {
        next = std::find(next, by_perf.end(), address);
        return next != by_perf.end() && *next++ == address;
    }));
}

/// Each trouble must show in just those folders whose names promise it.
void check_dump(const std::filesystem::path& folder) {
    const std::string name = folder.filename();
    CAPTURE(name);
    const auto promises = [&name](const char* value) { return ("," + name + ",").find(value) != std::string::npos; };
    const std::string packets = lister_output(folder);
    const auto has_packet = [&packets](const char* packet) { return packets.find(packet) != std::string::npos; };
    const auto fates = fates_in(read_truth(folder));
    const bool is_damaged = !promises(".damage_every=0,");
    CHECK_THAT(truth_against_report(folder, true), Catch::Equals(""));
    CHECK(fates.contains("wrap") == promises(".size=8KiB,"));
    CHECK(fates.contains("overflow") == promises(".atb=30MHz,"));
    CHECK(fates.contains("damaged") == is_damaged);
    if (!is_damaged) {
        CHECK(has_packet("I_OVERFLOW") == promises(".atb=30MHz,"));
        CHECK(has_packet("IRQ;") == promises(".tick=10us,"));
        CHECK(has_packet("I_CANCEL") == promises(".speculation_depth=16,"));
        CHECK_THAT(difference(judge_with_perf(folder).by_tid[1000], delivered_addresses(read_truth(folder))),
                   Catch::Equals(""));
    } else if (promises(".speculation_depth=0,")) {
        check_against_decoders(folder);
    }
}

TEST_CASE("the manual's sweep makes a corpus whose folders say what their dumps hold") {
    const std::vector<ShownCommand> commands = commands_in(read_file(source_dir() / "docs/guides/decoder-tests.md"));
    const auto sweep = std::find_if(commands.begin(), commands.end(),
                                    [](const ShownCommand& each) { return each.text.starts_with("tracefab sweep "); });
    REQUIRE(sweep != commands.end());
    const Workspace work;
    bring_shipped_files(work);
    REQUIRE(work.tracefab(sweep->text.substr(sweep->text.find(' '))).status == 0);
    std::size_t dumps = 0;
    for (const auto& entry : std::filesystem::directory_iterator(work / "corpus/points")) {
        check_dump(entry.path());
        ++dumps;
    }
    CHECK(dumps == 32);
}

TEST_CASE("the truth of a damaged dump does not depend on what the heap holds") {
    const Workspace work;
    bring_shipped_files(work);
    for (const char* filling : {"1", "255"}) {
        REQUIRE(work.shell(fmt::format("MALLOC_PERTURB_={0} {1} run configs/corpus.json --set tmc_etf0.size=8KiB "
                                       "--set os.tick=10us --set etm0.speculation_depth=16 "
                                       "--set tmc_etf0.damage_every=50 --out {0}",
                                       filling, tracefab_program()))
                    .status == 0);
    }
    CHECK(work.shell("cmp 1/truth.csv 255/truth.csv").status == 0);
}

TEST_CASE("a point whose options cannot be a name still gets a folder of its own") {
    const Workspace work;
    bring_shipped_files(work);
    REQUIRE(work.tracefab("sweep configs/corpus.json --vary 'session.event=cs_etm//u,cs_etm/@tmc_etf0/u' --seeds 2 "
                          "--keep --out a")
                .status == 0);
    CHECK_THAT(work.shell("ls a/points | sed 's/+[0-9a-f]*$/+/' | LC_ALL=C sort").out,
               Catch::Equals("event=cs_etm__tmc_etf0_u+\nevent=cs_etm__tmc_etf0_u,seed=1+\n"
                             "event=cs_etm__u+\nevent=cs_etm__u,seed=1+\n"));
}

/// The words in backticks in each cell of a table's row.
std::vector<Lines> quoted_by_cell(const std::string& row) {
    static const std::regex quoted("`([^`]*)`");
    std::vector<Lines> cells;
    std::istringstream text(row.substr(1));
    for (std::string cell; std::getline(text, cell, '|');) {
        cells.emplace_back(std::sregex_token_iterator(cell.begin(), cell.end(), quoted, 1),
                           std::sregex_token_iterator());
    }
    return cells;
}

/// One section of the page of packets.
struct Protocol {
    struct Packet {
        std::string words;   ///< As a line of the listing has them, the first being its name.
        std::string recipe;  ///< Empty if there is none.
    };

    explicit Protocol(const std::string& heading) {
        const std::string page = read_file(source_dir() / "docs/reference/packets.md");
        const std::size_t start = page.find("\n## " + heading + "\n");
        REQUIRE(start != std::string::npos);
        for (const std::string& line : split_lines(page.substr(start, page.find("\n## ", start + 1) - start))) {
            const std::vector<Lines> cells = line.starts_with("| ") ? quoted_by_cell(line) : std::vector<Lines>{};
            if (cells.size() == 2 && !cells[0].empty()) {
                recipes[cells[0].front()] = cells[1].at(0);
            }
            for (const std::string& words : cells.size() == 3 ? cells[0] : Lines{}) {
                packets.push_back({words, cells[1].empty() ? "" : cells[1].front()});
            }
        }
    }

    std::map<std::string, std::string> recipes;
    std::vector<Packet> packets;
};

/// Whether some line begins with the first of the words, and has all the others.
bool is_listed(const std::string& words, const Lines& listing) {
    std::istringstream text(words);
    const Lines wanted{std::istream_iterator<std::string>(text), std::istream_iterator<std::string>()};
    return std::any_of(listing.begin(), listing.end(), [&wanted](const std::string& line) {
        return line.starts_with(" " + wanted.front() + " ") &&
               std::all_of(wanted.begin(), wanted.end(), [&line](const std::string& word) {
                   return line.find(" " + word + " ") != std::string::npos;
               });
    });
}

/// Its distinct packets, without their addresses and times, and with a space on each side of every word.
Lines listing_of(const std::string& recipe, bool is_riscv) {
    const Workspace work;
    bring_shipped_files(work);
    work.run(recipe);
    const std::string list =
        is_riscv ? tracefab_program() + R"( decode out --packets | grep -oP '^cpu .* byte \d+\K.*')"
                 : R"(trc_pkt_lister -ss_dir out/snapshot -logstdout | grep -oP '^Idx:\d+; ID:\w+;\K.*')";
    return split_lines(
        work.shell(list + R"( | sed -E 's/=-?(0x\w{2,}|[0-9]{3,})//g; s/[[:space:]:;.]+/ /g; s/$/ /' | sort -u)").out);
}

TEST_CASE("each recipe for a packet provokes it, and the page lacks no packet that a recipe gives") {
    const std::string heading = GENERATE("ETMv4 and ETE", "N-Trace", "E-Trace", "STP");
    const Protocol protocol(heading);
    REQUIRE(protocol.packets.size() > 10);
    std::set<std::string> names;
    for (const auto& [words, recipe] : protocol.packets) {
        CAPTURE(words, recipe);
        CHECK((recipe.empty() || protocol.recipes.contains(recipe)));
        names.insert(words.substr(0, words.find(' ')));
    }
    for (const auto& [recipe, arguments] : protocol.recipes) {
        CAPTURE(heading, recipe);
        const Lines listing = listing_of(arguments, heading.ends_with("-Trace"));
        for (const Protocol::Packet& packet : protocol.packets) {
            CAPTURE(packet.words);
            if (packet.recipe == recipe || packet.recipe.empty()) {
                CHECK(is_listed(packet.words, listing) == !packet.recipe.empty());
            }
        }
        for (const std::string& line : listing) {
            CAPTURE(line);
            CHECK(names.contains(line.substr(1, line.find(' ', 1) - 1)));
        }
    }
}

}  // namespace
}  // namespace tracefab::test
