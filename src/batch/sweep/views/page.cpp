#include "batch/sweep/views/page.hpp"

#include <algorithm>

#include "batch/sweep/views/answer.hpp"
#include "batch/sweep/views/curves.hpp"
#include "batch/sweep/views/map.hpp"
#include "batch/sweep/views/summary.hpp"
#include "text/wording.hpp"

namespace tracefab::html {

void write_sweep_page(const std::filesystem::path& file, const sweep::Results& results) {
    constexpr std::size_t longest_summary = 100'000;
    const auto is_clean = [&results](const sweep::Row& row) { return sweep::outcome_word(results, row) == "ok"; };
    const std::size_t clean = std::ranges::count_if(results.rows, is_clean);
    std::string headline =
        fmt::format("{} of {} finished and lost no trace", grouped(clean), counted(results.rows.size(), "point"));
    if (!results.findings.empty()) {
        headline = answer_headline(results);
    }
    std::string summary = sweep::summary_of(results, sweep::PointTable::Always);
    for (const std::string& warning : results.warnings) {
        summary += labelled("Warning", printable(warning));
    }
    Markup body(
        R"(<header><h1 class="plain"><span>{}</span></h1><p>results.csv has every point, with the command that repeats it.</p></header>)",
        headline);
    body += section("Answer", answer_table(results));
    if (results.is_map()) {
        body += section("Map", sweep_map(results));
    }
    body += section("Curves", sweep_curves(results));
    body += section("Points", Markup("<pre>{}</pre>", brief(summary, longest_summary)));
    write_page(file, headline, body);
}

}  // namespace tracefab::html
