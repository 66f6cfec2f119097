#include "software/guest/selftests/service.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "files/perf/reader.hpp"
#include "host/lists.hpp"

namespace tracefab::guest {
namespace {

std::vector<Misuse> misuse_since(const std::vector<Misuse>& before, std::vector<Misuse> now) {
    for (Misuse& entry : now) {
        const Misuse* earlier = first_where(before, [&entry](const Misuse& each) {
            return each.kind == entry.kind && each.component == entry.component &&
                   each.register_name == entry.register_name;
        });
        entry.count -= earlier != nullptr ? earlier->count : 0;
    }
    std::erase_if(now, [](const Misuse& entry) { return entry.count == 0; });
    return now;
}

}  // namespace

SelftestService::SelftestService(HostLine& line, Collector& collector, const MisuseLog& misuse,
                                 std::filesystem::path folder, std::filesystem::path perf)
    : line_(line), collector_(collector), misuse_(misuse), folder_(std::move(folder)), perf_(std::move(perf)) {}

bool SelftestService::serve(const UserSignals& signals) {
    const std::optional<std::vector<std::string>> request = line_.next_request();
    if (!request) {
        return false;
    }
    const std::string verb = request->empty() ? "" : request->front();
    if (verb != "more") {
        decoder_.reset();  // A test reads only until it has found what it looks for.
    }
    if (verb == "collect") {
        collect();
    } else if (verb == "decode") {
        begin_decoding(std::span(*request).subspan(1));
    }
    if (decoder_) {
        pass_on_output(signals);
    } else {
        line_.answer("nothing", "");
    }
    return true;
}

void SelftestService::note_output(const std::string& text) {
    constexpr std::size_t longest_transcript = 16 * mebibyte;
    transcript_.append(text, 0, longest_transcript - transcript_.size());
}

std::vector<SelftestCase> SelftestService::cases(std::span<const SelftestScript> scripts) const {
    std::vector<SelftestCase> cases = cases_in(transcript_, scripts);
    for (SelftestCase& each : cases) {
        for (const std::filesystem::path& recording : each.recordings) {
            // One with --kcore is a folder.
            for (const std::filesystem::path& file : {recording, recording / "data"}) {
                if (const auto found = misuse_of_file_.find(file); found != misuse_of_file_.end()) {
                    std::ranges::copy(found->second, std::back_inserter(each.misuse));
                }
            }
        }
    }
    return cases;
}

// The guest also asks for this just before each recording.
void SelftestService::collect() {
    for (const std::filesystem::path& name : collector_.take_new()) {
        misuse_of_file_[name] = misuse_since(misuse_before_, misuse_.entries());
    }
    misuse_before_ = misuse_.entries();
}

void SelftestService::begin_decoding(std::span<const std::string> words) {
    if (!words.empty() && misuse_of_file_.contains(words.front()) && perf::is_perf_data(folder_ / words.front()) &&
        only_decodes(words.subspan(1))) {
        decoder_.emplace(perf_, folder_, words.front(), words.subspan(1));
        has_output_ended_ = false;
    }
}

void SelftestService::pass_on_output(const UserSignals& signals) {
    if (has_output_ended_) {
        const int status = decoder_->exit_status();
        const std::string errors = decoder_->errors();
        line_.answer(fmt::format("end {} {}", errors.size(), status), errors);
        decoder_.reset();
        return;
    }
    const std::string output = decoder_->read(HostLine::most_data, [&signals] { return signals.received() != 0; });
    has_output_ended_ = output.size() != HostLine::most_data;
    line_.answer(fmt::format("{} {}", has_output_ended_ ? "output" : "full", output.size()), output);
}

}  // namespace tracefab::guest
