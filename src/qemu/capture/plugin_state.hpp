// Most of QEMU's callbacks carry no pointer of ours, so the plugin's state is global.
#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include "qemu/capture/guest_memory.hpp"
#include "qemu/capture/ring_writer.hpp"
#include "qemu/capture/sure_instructions.hpp"

namespace tracefab::qemu {

struct Translation {
    Address start;
    std::uint64_t serial;  ///< Counts every translation of the process.
    std::uint32_t instructions;
    std::uint32_t after_first_doubt;  ///< The instructions after the first that can fail.
    std::string code;
};

/// Where the guest's signal handlers begin.
class Handlers {
public:
    void set(std::uint64_t signal, Address start) {
        starts_[signal - 1] = start;
        filter_[slot_of(start)] = true;
    }

    /// Quick, and seldom true for other code.
    bool may_start_at(Address start) const { return filter_[slot_of(start)].load(std::memory_order_relaxed); }

    SignalSet handled_at(Address start) const {
        SignalSet signals = 0;
        for (int signal = 1; signal <= highest_signal; ++signal) {
            signals |= starts_[signal - 1] == start ? set_of_signal(signal) : 0;
        }
        return signals;
    }

private:
    static constexpr std::size_t filter_size = 1U << 14U;
    static std::size_t slot_of(Address start) { return raw(start) / 2 % filter_size; }

    std::array<std::atomic<Address>, highest_signal> starts_{};
    std::array<std::atomic<bool>, filter_size> filter_{};
};

struct Process {
    Board* board = nullptr;
    SureTest is_sure = is_never_sure;
    GuestMemory memory;
    std::deque<Translation>* translations = nullptr;  ///< Never freed: other threads run on while the process exits.
    std::atomic<std::uint64_t> first_serial = 0;      ///< Of those that QEMU has not dropped.
    std::atomic<RingNumber> ring_of_new_thread = no_ring;
    Handlers handlers;
};

/// The IDs under which one task has told the reader of translations.
class KnownTranslations {
public:
    static constexpr Word unknown = UINT32_MAX;

    Word find(std::uint64_t serial) const {
        return serial - first_serial_ < ids_.size() ? ids_[serial - first_serial_] : unknown;
    }

    Word add(std::uint64_t serial, std::uint64_t first_serial) {
        if (storage_ == nullptr || first_serial != first_serial_) {
            clear();
            storage_ = new std::vector<Word>;
            first_serial_ = first_serial;
        }
        storage_->resize(std::max<std::size_t>(storage_->size(), serial - first_serial + 1), unknown);
        ids_ = *storage_;
        return ids_[serial - first_serial] = count_++;
    }

    void clear() {
        delete storage_;
        *this = {};
    }

private:
    std::span<Word> ids_;
    std::uint64_t first_serial_ = 0;
    Word count_ = 0;
    std::vector<Word>* storage_ = nullptr;  ///< A destructor would make each use of a thread_local a call.
};

struct Task {
    RingWriter writer;
    KnownTranslations known;
    std::uint64_t unreported = 0;  ///< Instructions that the board does not count yet.
    SystemCall call{};
    RingNumber ring_of_child = no_ring;
    bool may_sleep_past_limit = false;
};

inline constinit Process process;
/// Each thread of the guest is a thread of the host.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local Task task;

}  // namespace tracefab::qemu
