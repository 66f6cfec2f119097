// Reports what the first thread of a qemu-user guest runs. It knows no instruction set and writes no file.
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <limits>
#include <string>
#include <thread>

#include "qemu/plugin_abi.hpp"
#include "qemu/wire.hpp"

namespace tracefab::qemu {
namespace {

constexpr unsigned no_vcpu = std::numeric_limits<unsigned>::max();
constexpr std::chrono::microseconds reader_poll{200};

struct Translation {
    Translated header;
    bool sent = false;
    std::string code;
};

/// Any thread may translate, but only the followed one touches the ring, so it has a single writer.
struct Plugin {
    Ring* ring = nullptr;
    std::atomic<unsigned> followed_vcpu = 0;
    std::uint64_t head = 0;
    std::uint64_t known_tail = 0;
    std::uint64_t instructions = 0;  ///< Never fewer than have retired.
    Time slept;                      ///< Never less than the reader counts, until it passes the limit.
    std::uintptr_t guest_base = 0;
    SystemCall call{};
    pid_t forking_process = 0;
    std::deque<Translation>* translations = nullptr;  ///< Never freed: other threads run on while the process exits.
};

// Most of QEMU's callbacks carry no pointer of ours.
constinit Plugin plugin;

bool follows(unsigned vcpu) {
    return vcpu == plugin.followed_vcpu.load(std::memory_order_relaxed);
}

void wait_for_room(std::uint64_t words) {
    while (plugin.head + words - plugin.known_tail > Ring::capacity) {
        const std::uint64_t tail = plugin.ring->tail.load(std::memory_order_acquire);
        if (tail == plugin.known_tail) {
            std::this_thread::sleep_for(reader_poll);
        }
        plugin.known_tail = tail;
    }
}

void wait_for_reader() {
    wait_for_room(Ring::capacity);
}

void put(Word word) {
    plugin.ring->words[plugin.head++ % Ring::capacity] = word;
}

void publish() {
    plugin.ring->head.store(plugin.head, std::memory_order_release);
}

template <class Message>
[[gnu::noinline]] void send(const Message& message, const std::string& attachment = {}) {
    std::string bytes(reinterpret_cast<const char*>(&message), sizeof(message));
    bytes += attachment;
    const Word header = is_message.mask() | message_kind.of(raw(Message::kind)) | message_bytes.of(bytes.size());
    bytes.resize(round_up(bytes.size(), sizeof(Word)));
    wait_for_room(1 + bytes.size() / sizeof(Word));
    put(header);
    for (std::size_t offset = 0; offset < bytes.size(); offset += sizeof(Word)) {
        Word word = 0;
        std::memcpy(&word, bytes.data() + offset, sizeof(word));
        put(word);
    }
    publish();
}

void on_first_instruction(unsigned vcpu, void* user) {
    if (!follows(vcpu)) {
        return;
    }
    auto& translation = *static_cast<Translation*>(user);
    if (const std::uint32_t not_started = plugin.ring->not_started.load(std::memory_order_relaxed)) [[unlikely]] {
        send(StoppedEarly{not_started});
    }
    if (!translation.sent) [[unlikely]] {
        send(translation.header, translation.code);
        translation.sent = true;
    }
    if (plugin.head - plugin.known_tail == Ring::capacity) [[unlikely]] {
        wait_for_room(1);
    }
    plugin.instructions += translation.header.instructions;
    // In this order, a kill between the two steps can only shorten the record.
    plugin.ring->not_started.store(translation.header.instructions - 1, std::memory_order_relaxed);
    put(translation.header.id);
    publish();
}

void on_later_instruction(unsigned vcpu, void* /*user*/) {
    if (follows(vcpu)) {
        std::atomic<std::uint32_t>& not_started = plugin.ring->not_started;
        not_started.store(not_started.load(std::memory_order_relaxed) - 1, std::memory_order_relaxed);
    }
}

void on_translation(PluginId /*id*/, TranslationBlock* block) {
    const std::size_t count = qemu_plugin_tb_n_insns(block);
    if (plugin.followed_vcpu == no_vcpu || count == 0) {
        return;
    }
    GuestInstruction* const first = qemu_plugin_tb_get_insn(block, 0);
    const Address start{qemu_plugin_insn_vaddr(first)};
    const auto* code = static_cast<const char*>(qemu_plugin_insn_haddr(first));
    if (plugin.translations == nullptr) {
        plugin.translations = new std::deque<Translation>;
        plugin.guest_base = reinterpret_cast<std::uintptr_t>(code) - raw(start);
        send(Loaded{Address{qemu_plugin_start_code()}, start});
    }
    const Translated header{start, static_cast<Word>(plugin.translations->size()), static_cast<std::uint32_t>(count)};
    Translation& translation = plugin.translations->emplace_back(Translation{header});
    qemu_plugin_register_vcpu_insn_exec_cb(first, on_first_instruction, reads_no_registers, &translation);
    std::size_t size = qemu_plugin_insn_size(first);
    for (std::size_t index = 1; index < count; ++index) {
        GuestInstruction* const instruction = qemu_plugin_tb_get_insn(block, index);
        qemu_plugin_register_vcpu_insn_exec_cb(instruction, on_later_instruction, reads_no_registers, nullptr);
        size += qemu_plugin_insn_size(instruction);
    }
    translation.code.assign(code, code + size);
}

void on_flush(PluginId /*id*/) {
    if (plugin.translations != nullptr) {
        plugin.translations->clear();
    }
}

/// Empty if the guest's pointer is bad. Passing through a pipe turns that into an error, not a crash.
std::string read_guest_time(std::uint64_t address) {
    std::array<int, 2> ends{};
    if (address == 0 || pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) {
        return {};
    }
    std::string bytes(sizeof(GuestTime), '\0');
    // NOLINTNEXTLINE(performance-no-int-to-ptr): guest addresses are numbers
    const auto* source = reinterpret_cast<const void*>(plugin.guest_base + address);
    const bool copied = write(ends[1], source, bytes.size()) == std::ssize(bytes) &&
                        read(ends[0], bytes.data(), bytes.size()) == std::ssize(bytes);
    close(ends[0]);
    close(ends[1]);
    return copied ? bytes : std::string();
}

std::string path_of_descriptor(std::uint64_t descriptor) {
    const std::string link = "/proc/self/fd/" + std::to_string(static_cast<int>(descriptor));
    std::string path(PATH_MAX, '\0');
    path.resize(std::max<ssize_t>(readlink(link.c_str(), path.data(), path.size()), 0));
    return path;
}

/// The reader ends the process at the sleep that passes the limit, so from there on each sleep waits for its word.
void send_sleep(const SystemCall& call, std::uint64_t request_address) {
    const std::string request = read_guest_time(request_address);
    send(call, request);
    const Time limit = plugin.ring->max_sleep;
    if (request.empty() || limit == Time::never()) {
        return;
    }
    GuestTime time{};
    std::memcpy(&time, request.data(), sizeof(time));
    if (time.is_valid() && plugin.slept <= limit) {
        const std::uint64_t enough_seconds = limit.count() / seconds(1).count() + 1;
        plugin.slept += seconds(std::min(time.seconds, enough_seconds)) + nanoseconds(time.nanoseconds);
    }
    if (plugin.slept > limit) {
        wait_for_reader();
    }
}

void on_system_call(PluginId /*id*/, unsigned vcpu, std::int64_t number, std::uint64_t a0, std::uint64_t a1,
                    std::uint64_t a2, std::uint64_t a3, std::uint64_t a4, std::uint64_t a5, std::uint64_t /*a6*/,
                    std::uint64_t /*a7*/) {
    if (!follows(vcpu)) {
        return;
    }
    const SystemCall& call = plugin.call = {static_cast<std::uint64_t>(number), {a0, a1, a2, a3, a4, a5}};
    const SystemCallNumbers& numbers = plugin.ring->system_calls;
    if (call.number == numbers.nanosleep) {
        send_sleep(call, call.arguments[argument::nanosleep_request]);
    } else if (call.number == numbers.clock_nanosleep) {
        send_sleep(call, call.arguments[argument::clock_nanosleep_request]);
    } else {
        send(call);
    }
    // The reader ends the process at the limit; nothing from beyond it may reach the outside before then.
    if (plugin.instructions > plugin.ring->max_instructions) {
        wait_for_reader();
    }
}

void on_return(PluginId /*id*/, unsigned vcpu, std::int64_t /*number*/, std::int64_t result) {
    if (!follows(vcpu)) {
        return;
    }
    const auto& [number, arguments] = plugin.call;
    const SystemCallNumbers& numbers = plugin.ring->system_calls;
    const SystemCallReturn message{result};
    if (number == numbers.clock_gettime && result == 0) {
        send(message, read_guest_time(arguments[argument::clock_gettime_result]));
    } else if (number == numbers.nanosleep && result == -EINTR) {
        send(message, read_guest_time(arguments[argument::nanosleep_remaining]));
    } else if (number == numbers.clock_nanosleep && result == -EINTR) {
        send(message, read_guest_time(arguments[argument::clock_nanosleep_remaining]));
    } else if (number == numbers.mmap && result >= 0 && (arguments[argument::mmap_protection] & PROT_EXEC) != 0 &&
               (arguments[argument::mmap_flags] & MAP_ANONYMOUS) == 0) {
        send(message, path_of_descriptor(arguments[argument::mmap_descriptor]));
        wait_for_reader();  // The guest may be about to delete the file.
    } else {
        send(message);
    }
}

/// QEMU gives the number of a thread that has ended to the next one.
void on_thread_exit(PluginId /*id*/, unsigned vcpu) {
    if (follows(vcpu)) {
        plugin.followed_vcpu = no_vcpu;
    }
}

void before_fork() {
    plugin.forking_process = getpid();
}

/// The child shares the ring and must stay out of it. It also must not outlive the capture.
void in_forked_child() {
    plugin.followed_vcpu = no_vcpu;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != plugin.forking_process) {
        raise(SIGKILL);
    }
}

bool attach_ring(std::string_view option) {
    if (!option.starts_with(ring_argument)) {
        return false;
    }
    const int descriptor = std::atoi(option.substr(ring_argument.size()).data());
    const bool same_layout = lseek(descriptor, 0, SEEK_END) == sizeof(Ring);
    void* const memory = mmap(nullptr, sizeof(Ring), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    close(descriptor);  // The guest gets the descriptors that it would have had without us.
    plugin.ring = static_cast<Ring*>(memory);
    return same_layout && memory != MAP_FAILED;
}

}  // namespace

extern "C" {

[[gnu::visibility("default")]] int qemu_plugin_version = plugin_api_version;

[[gnu::visibility("default")]] int qemu_plugin_install(PluginId id, const void* /*info*/, int argc, char** argv) {
    if (argc != 1 || !attach_ring(argv[0])) {
        return -1;
    }
    pthread_atfork(before_fork, nullptr, in_forked_child);
    qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
    qemu_plugin_register_flush_cb(id, on_flush);
    qemu_plugin_register_vcpu_syscall_cb(id, on_system_call);
    qemu_plugin_register_vcpu_syscall_ret_cb(id, on_return);
    qemu_plugin_register_vcpu_exit_cb(id, on_thread_exit);
    return 0;
}
}

}  // namespace tracefab::qemu
