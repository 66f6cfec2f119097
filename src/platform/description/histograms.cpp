#include "platform/description/histograms.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "config/quantities.hpp"
#include "host/lists.hpp"
#include "text/names.hpp"

namespace tracefab {
namespace {

class HistogramReader {
public:
    HistogramReader(std::string_view owner, const ParameterInfo& info) : owner_(owner), info_(info) {}

    LatencyHistogram read(const Json& value) && {
        if (value.kind() == Json::Kind::Object) {
            for (const JsonMember& bin : value.members()) {
                add(bin.key, bin.value.scalar(), bin.place);
            }
        } else {
            add_all(value.string(), value.place());
        }
        if (const std::optional<std::string> reason = objection(bins_, Time{info_.max})) {
            throw error(value.place(), *reason);
        }
        return std::move(bins_);
    }

private:
    InputError error(const Place& place, const std::string& cause) const {
        return place.error(fmt::format("{}.{}: {}", owner_, info_.name, cause));
    }

    void add_all(std::string_view text, const Place& place) {
        constexpr std::string_view separators = ",; \t\r\n";
        const auto skip = [&text](std::size_t count) { text.remove_prefix(std::min(count, text.size())); };
        for (skip(text.find_first_not_of(separators)); !text.empty(); skip(text.find_first_not_of(separators))) {
            const std::string_view times = text.substr(0, text.find_first_of(":,;"));
            if (!text.substr(times.size()).starts_with(':')) {
                throw error(place, in_quotes(times) + " has no weight; write a histogram like 100ns:90 200ns-2us:10");
            }
            skip(text.find_first_not_of(" \t", times.size() + 1));
            const std::string_view weight = text.substr(0, text.find_first_of(separators));
            skip(weight.size());
            add(times, weight, place);
        }
    }

    void add(std::string_view times, std::string_view weight, const Place& place) {
        const bool is_percentage = trimmed(weight).ends_with('%');
        const std::optional<double> number = real_number<double>(weight, is_percentage ? "%" : "");
        if (!number) {
            throw error(place, fmt::format("{} is not a weight for {}; write a count, a share or a percentage",
                                           in_quotes(weight), in_quotes(trimmed(times))));
        }
        if (std::exchange(has_percentages_, is_percentage) != is_percentage && !bins_.empty()) {
            throw error(place, "only some of the weights are percentages; write all in one way");
        }
        const auto time_in = [&](std::string_view text) {
            return Time{parse_value(owner_, info_, {Json::Kind::String, std::string(trimmed(text)), place})};
        };
        const std::size_t dash = dash_in(times);
        const Time least = time_in(times.substr(0, dash));
        bins_.push_back({least, dash == std::string_view::npos ? least : time_in(times.substr(dash + 1)), *number});
    }

    /// The one between two times, which is no sign of a number or of its exponent.
    static std::size_t dash_in(std::string_view times) {
        std::size_t dash = times.find('-', 1);
        while (dash != std::string_view::npos && (times[dash - 1] == 'e' || times[dash - 1] == 'E')) {
            dash = times.find('-', dash + 1);
        }
        return dash;
    }

    std::string_view owner_;
    const ParameterInfo& info_;
    LatencyHistogram bins_;
    bool has_percentages_ = false;
};

}  // namespace

bool is_histogram(const Json& value) {
    return value.kind() == Json::Kind::Object ||
           (value.kind() == Json::Kind::String && value.string().find(':') != std::string::npos);
}

LatencyHistogram parse_histogram(std::string_view owner, const ParameterInfo& info, const Json& value) {
    return HistogramReader(owner, info).read(value);
}

Time mean_of(const LatencyHistogram& histogram) {
    double total = 0;
    for (const LatencyBin& bin : histogram) {
        total += bin.weight;
    }
    double mean = 0;
    for (const LatencyBin& bin : histogram) {
        mean += bin.weight / total * static_cast<double>((bin.least + bin.most).count()) / 2;
    }
    return Time{static_cast<std::uint64_t>(std::llround(mean))};
}

std::string histogram_text(const LatencyHistogram& histogram) {
    const auto text_of = [](Time time) { return format_value({.unit = Unit::Picoseconds}, time.count()); };
    const auto bins = list_of(histogram, [&](const LatencyBin& bin) {
        return fmt::format("{}{}: {}", text_of(bin.least), bin.most != bin.least ? "-" + text_of(bin.most) : "",
                           bin.weight);
    });
    return fmt::to_string(fmt::join(bins, ", "));
}

}  // namespace tracefab
