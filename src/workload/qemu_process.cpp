#include "workload/qemu_process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <limits>
#include <stdexcept>
#include <string>
#include <system_error>

namespace tracefab {
namespace {

constexpr int cannot_execute_status = 126;

void require_success(bool succeeded, const char* what) {
    if (!succeeded) {
        throw std::system_error(errno, std::generic_category(), what);
    }
}

class MemoryFile {
public:
    MemoryFile() : descriptor_(memfd_create("tracefab-ring", MFD_CLOEXEC)) {
        require_success(descriptor_ >= 0, "cannot make shared memory for QEMU");
    }
    ~MemoryFile() { close(descriptor_); }
    MemoryFile(const MemoryFile&) = delete;
    MemoryFile& operator=(const MemoryFile&) = delete;

    int descriptor() const { return descriptor_; }

private:
    int descriptor_;
};

/// QEMU splits options at commas, and reads two as one.
std::string with_commas_doubled(const std::string& text) {
    std::string escaped;
    for (const char letter : text) {
        escaped.append(letter == ',' ? 2 : 1, letter);
    }
    return escaped;
}

std::vector<std::string> qemu_command(const GuestProgram& guest, const CaptureOptions& options, int ring) {
    const std::string plugin = fmt::format(
        "file={},{}{}", with_commas_doubled(std::filesystem::absolute(options.plugin)), qemu::ring_argument, ring);
    std::vector<std::string> command{guest.qemu, "-cpu", std::string(guest.isa->qemu_cpu), "-seed", "1",
                                     "-plugin",  plugin};
    if (guest.sysroot) {
        command.insert(command.end(), {"-L", *guest.sysroot});
    }
    command.insert(command.end(), {"--", guest.program.path});
    command.insert(command.end(), options.command.begin() + 1, options.command.end());
    return command;
}

std::vector<char*> as_c_list(std::vector<std::string>& texts) {
    std::vector<char*> list(texts.size() + 1);
    std::transform(texts.begin(), texts.end(), list.begin(), [](std::string& text) { return text.data(); });
    return list;
}

}  // namespace

HeldSignals::HeldSignals() {
    sigemptyset(&held_);
    for (const int signal : {SIGINT, SIGTERM, SIGCHLD}) {
        sigaddset(&held_, signal);
    }
    sigprocmask(SIG_BLOCK, &held_, &old_mask_);
    // While SIGCHLD is ignored, a child's status is thrown away.
    struct sigaction by_default {};
    by_default.sa_handler = SIG_DFL;
    sigaction(SIGCHLD, &by_default, &old_child_action_);
}

HeldSignals::~HeldSignals() {
    release();
}

void HeldSignals::release() const {
    sigaction(SIGCHLD, &old_child_action_, nullptr);
    sigprocmask(SIG_SETMASK, &old_mask_, nullptr);
}

std::optional<int> HeldSignals::wait(std::chrono::milliseconds longest) const {
    const auto whole = std::chrono::floor<std::chrono::seconds>(longest);
    const timespec timeout{whole.count(), std::chrono::nanoseconds(longest - whole).count()};
    const int signal = sigtimedwait(&held_, nullptr, &timeout);
    return signal == SIGINT || signal == SIGTERM ? std::optional(signal) : std::nullopt;
}

void QemuProcess::Unmap::operator()(qemu::Ring* ring) const {
    munmap(ring, sizeof(qemu::Ring));
}

QemuProcess::QemuProcess(const GuestProgram& guest, const CaptureOptions& options, const HeldSignals& signals) {
    const MemoryFile file;
    require_success(ftruncate(file.descriptor(), sizeof(qemu::Ring)) == 0, "cannot size shared memory for QEMU");
    void* const memory = mmap(nullptr, sizeof(qemu::Ring), PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor(), 0);
    require_success(memory != MAP_FAILED, "cannot map shared memory for QEMU");
    ring_.reset(new (memory) qemu::Ring);
    ring_->system_calls = guest.isa->system_calls;
    ring_->max_instructions = options.max_instructions.value_or(std::numeric_limits<std::uint64_t>::max());
    ring_->max_sleep = options.max_sleep.value_or(Time::never());

    std::vector<std::string> command = qemu_command(guest, options, file.descriptor());
    std::vector<std::string> environment = options.environment;
    const std::vector<char*> argv = as_c_list(command);
    const std::vector<char*> envp = as_c_list(environment);
    const pid_t parent = getpid();
    pid_ = fork();
    require_success(pid_ >= 0, "cannot start QEMU");
    if (pid_ == 0) {
        // QEMU would drop a core file of a crashed guest into the current folder.
        const rlimit no_core{};
        setrlimit(RLIMIT_CORE, &no_core);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        fcntl(file.descriptor(), F_SETFD, 0);
        signals.release();
        if (getppid() == parent) {
            execve(argv.front(), argv.data(), envp.data());
        }
        _exit(cannot_execute_status);
    }
}

QemuProcess::~QemuProcess() {
    kill();
}

std::span<const qemu::Word> QemuProcess::read() {
    ring_->tail.store(read_to_, std::memory_order_release);
    const std::uint64_t count = ring_->head.load(std::memory_order_acquire) - read_to_;
    if (count > qemu::Ring::capacity) {
        throw std::runtime_error("the program has overwritten the memory of the QEMU plugin");
    }
    const std::span<const qemu::Word> ring = ring_->words;
    const std::size_t first = read_to_ % ring.size();
    const auto before_wrap = ring.subspan(first, std::min(count, ring.size() - first));
    const auto after_wrap = ring.first(count - before_wrap.size());
    words_.assign(before_wrap.begin(), before_wrap.end());
    words_.insert(words_.end(), after_wrap.begin(), after_wrap.end());
    read_to_ += count;
    return words_;
}

std::optional<int> QemuProcess::status() {
    int status = 0;
    if (!status_ && waitpid(pid_, &status, WNOHANG) == pid_) {
        status_ = status;
    }
    return status_;
}

void QemuProcess::kill() {
    if (status_) {
        return;
    }
    ::kill(pid_, SIGKILL);
    int status = 0;
    while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
    }
    status_ = status;
}

}  // namespace tracefab
