#include "host/replacement.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <utility>

#include "host/folders.hpp"

namespace tracefab {
namespace {

const char* doomed_file = nullptr;

void remove_and_die(int signal) {
    unlink(doomed_file);
    std::signal(signal, SIG_DFL);
    std::raise(signal);
}

void handle_endings_with(sighandler_t handler) {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
        if (std::signal(signal, handler) == SIG_IGN) {
            std::signal(signal, SIG_IGN);
        }
    }
}

}  // namespace

std::filesystem::path temporary_name_for(const std::filesystem::path& path, std::string_view example) {
    std::error_code ignored;
    const auto status = std::filesystem::status(path, ignored);
    if (!path.has_filename() || (std::filesystem::exists(status) && !std::filesystem::is_regular_file(status))) {
        throw InputError(path.string(),
                         fmt::format("cannot be written: it is not a regular file; name a file, such as {}", example));
    }
    if (path.has_parent_path() && !std::filesystem::is_directory(path.parent_path(), ignored)) {
        throw InputError(path.string(), "cannot be written: its folder does not exist; make it first");
    }
    return fmt::format("{}.{}.partial", path.string(), getpid());
}

void move_into_place(const std::filesystem::path& temporary, const std::filesystem::path& path) {
    std::error_code failure;
    std::filesystem::rename(temporary, path, failure);
    require_success(failure, path, "written");
}

void replace_file(const std::filesystem::path& path, ByteView bytes, std::string_view example) {
    const std::filesystem::path temporary = temporary_name_for(path, example);
    try {
        write_whole_file(temporary, bytes);
        move_into_place(temporary, path);
    } catch (const InputError&) {
        std::error_code ignored;
        std::filesystem::remove(temporary, ignored);
        throw;
    }
}

RemovedOnSignal::RemovedOnSignal(std::filesystem::path file) : file_(std::move(file)) {
    doomed_file = file_.c_str();
    handle_endings_with(remove_and_die);
}

RemovedOnSignal::~RemovedOnSignal() {
    handle_endings_with(SIG_DFL);
}

}  // namespace tracefab
