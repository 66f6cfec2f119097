#include "software/guest/selftests/host_perf.hpp"

#include <fcntl.h>
#include <linux/landlock.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>

#include "host/folders.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab::guest {
namespace {

/// Of branches and instructions, at some period.
bool asks_for_samples(std::string_view flag) {
    constexpr std::string_view start = "--itrace=";
    return flag.starts_with(start) && flag.size() > start.size() &&
           flag.find_first_not_of("bi0123456789", start.size()) == std::string_view::npos;
}

/// Does nothing on a kernel without Landlock.
void forbid_changes_to_files() {
    constexpr std::uint64_t all_of_first_version = LANDLOCK_ACCESS_FS_MAKE_SYM * 2 - 1;
    constexpr std::uint64_t harmless =
        LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR;
    const landlock_ruleset_attr denied{.handled_access_fs = all_of_first_version & ~harmless};
    const Descriptor rules(static_cast<int>(syscall(SYS_landlock_create_ruleset, &denied, sizeof(denied), 0)));
    if (rules && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0) {
        syscall(SYS_landlock_restrict_self, rules.number(), 0);
    }
}

/// It reads no settings of the user's, asks no server for symbols, and has room for its complaints but no more.
bool confine() {
    constexpr rlimit largest_file{64 * kibibyte, 64 * kibibyte};
    forbid_changes_to_files();
    std::signal(SIGXFSZ, SIG_IGN);
    return setrlimit(RLIMIT_FSIZE, &largest_file) == 0 && setenv("PERF_CONFIG", "/dev/null", 1) == 0 &&
           setenv("HOME", "/dev/null", 1) == 0 && setenv("LC_ALL", "C", 1) == 0 && unsetenv("DEBUGINFOD_URLS") == 0;
}

}  // namespace

bool only_decodes(std::span<const std::string> words) {
    if (words.empty() || (words.front() != "script" && words.front() != "report")) {
        return false;
    }
    // The same flag may mean another thing to the other verb.
    const std::vector<std::string_view> plain_flags =
        words.front() == "script" ? std::vector<std::string_view>{"-F,-time"}
                                  : std::vector<std::string_view>{"--stdio", "--dump", "--dump-raw-trace"};
    return std::ranges::all_of(words.subspan(1), [&plain_flags](const std::string& flag) {
        return asks_for_samples(flag) || std::ranges::count(plain_flags, flag) != 0;
    });
}

HostPerf::HostPerf(const std::filesystem::path& perf, const std::filesystem::path& folder, const std::string& recording,
                   std::span<const std::string> words) {
    std::vector<std::string> command{std::filesystem::absolute(perf)};
    command.insert(command.end(), words.begin(), words.end());
    command.insert(command.end(), {"--input=./" + recording, "--symfs=symfs"});
    // A report would end with a tip that the host's clock picks. A dump has none, and --quiet makes it verbose.
    if (words.front() == "report" &&
        std::ranges::none_of(words, [](const std::string& word) { return word.starts_with("--dump"); })) {
        command.emplace_back("--quiet");
    }
    std::array<int, 2> ends{};
    require_call(pipe2(ends.data(), O_CLOEXEC) == 0, "a pipe", "made");
    output_ = Descriptor(ends[0]);
    const Descriptor theirs(ends[1]);
    process_.emplace(
        [&] {
            const bool is_ready = dup2(theirs.number(), STDOUT_FILENO) >= 0 && chdir(folder.c_str()) == 0 && confine();
            return is_ready ? execute(command) : EXIT_FAILURE;
        },
        ChildSetup{.output = errors_.descriptor(), .may_dump_core = false});
}

std::string HostPerf::read(std::size_t size, const std::function<bool()>& is_called_off) {
    constexpr int between_looks_ms = 100;
    std::string text(size, '\0');
    std::size_t filled = 0;
    while (filled != size && !is_called_off()) {
        if (pollfd watched{.fd = output_.number(), .events = POLLIN}; poll(&watched, 1, between_looks_ms) > 0) {
            const ssize_t count = ::read(output_.number(), &text[filled], size - filled);
            if (count <= 0) {
                break;
            }
            filled += count;
        }
    }
    text.resize(filled);
    return text;
}

int HostPerf::exit_status() const {
    const ChildProcess::Ending ending = process_->wait();
    return ending.by_signal ? shell_signal_base + ending.number : ending.number;
}

}  // namespace tracefab::guest
