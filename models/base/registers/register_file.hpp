#pragma once

#include <tlm_utils/simple_target_socket.h>

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "tracefab/base/power/outage.hpp"
#include "tracefab/base/registers/misuse.hpp"
#include "tracefab/base/registers/register.hpp"
#include "tracefab/base/time/clocked.hpp"
#include "tracefab/base/waits.hpp"

namespace tracefab {

/// A component's 4 KiB page of registers, behind a base-protocol socket that takes 32- and 64-bit accesses.
/// The low 12 bits of an address are the offset. Offsets with no register read as zero and ignore writes.
class RegisterFile {
public:
    static constexpr std::uint32_t page_size = 4096;
    /// An address with this bit comes from an external debugger, which the software lock does not stop.
    static constexpr std::uint64_t external_access = 1ULL << 31U;

    /// What a register does beyond storing a value.
    class Hooks {
    public:
        explicit Hooks(const Register& declaration) : declaration_(declaration) {}

        /// Computes the value. It must change nothing: debug accesses and dumps use it too.
        Hooks& value(std::function<std::uint32_t()> compute);
        /// The same for each register of an array.
        Hooks& values(std::function<std::uint32_t(unsigned index)> compute);
        /// The same for all 64 bits.
        Hooks& whole_value(std::function<std::uint64_t()> compute);
        /// Runs after the writable bits are stored, with the whole written word.
        Hooks& on_write(std::function<void(std::uint32_t)> effect);
        /// Runs before a read takes the value. It may wait, and answers false for a bus error.
        Hooks& before_read(std::function<bool()> effect);
        Hooks& after_read(std::function<void()> effect);
        /// A write at any other time still takes effect, but is a misuse.
        Hooks& programmed_while(std::function<bool()> at_rest);
        /// A write leaves the owner nothing to do on an edge, so it is not woken. That halves the cost of one.
        Hooks& without_waking();
        /// It is not the owner's, and keeps its value through a reset.
        Hooks& kept_at_reset();
        /// It lies in the debug domain, as the registers from DEVAFF0 on do.
        Hooks& for_management();

        const Register& declaration() const { return declaration_; }

    private:
        friend class RegisterFile;

        Register declaration_;
        std::function<std::uint32_t(unsigned)> value_;
        std::function<std::uint64_t()> whole_value_;
        std::function<void(std::uint32_t)> on_write_;
        std::function<bool()> before_read_;
        std::function<void()> after_read_;
        std::function<bool()> at_rest_;
        bool wakes_ = true;
        bool is_kept_at_reset_ = false;
        bool is_for_management_ = false;
    };

    /// Make it in the owner's constructor. The owner is woken after each write, unless the hooks say otherwise.
    explicit RegisterFile(Clocked& owner);

    tlm_utils::simple_target_socket_optional<RegisterFile> socket;

    Hooks& add(const Register& declaration);
    /// Adds a register whose reset value depends on the component's parameters.
    Hooks& add(Register declaration, std::uint32_t reset);

    /// The stored value, for the owner.
    std::uint32_t operator[](const Register& which) const { return stored_[which.offset / word_size]; }
    std::uint32_t& operator[](const Register& which) { return stored_[which.offset / word_size]; }

    /// The same for one of 64 bits.
    std::uint64_t whole(const Register& which) const;
    void set_whole(const Register& which, std::uint64_t value);

    /// While locked, software can write only the register at `key_offset`.
    void set_lock(bool locked, std::uint32_t key_offset) {
        lock_key_ = locked ? std::optional(key_offset) : std::nullopt;
        key_at_reset_ = locked ? lock_key_ : key_at_reset_;
    }
    bool locked() const { return lock_key_.has_value(); }
    /// Whether the lock applies to the access in progress.
    bool access_is_locked_out() const { return locked() && !external_; }

    /// A debugger then gets an error from all but the management registers.
    void shut_out_debugger_while(std::function<bool()> condition) { shuts_out_debugger_ = std::move(condition); }

    /// For the owner's reset. A read-only register keeps what the owner has put there, and a software lock closes.
    void reset();
    /// Whether it has been reset after software had written to it, and has not been written since.
    bool has_lost_settings() const { return history_ == History::Lost; }
    /// Null while the owner has power.
    void set_outage(const Outage* outage);
    /// The wait of an access that the bus holds for as long as the owner is off.
    std::optional<Cause> unanswered_access() const;

    /// With or without a log, each misuse is also a message.
    void report_misuse_to(MisuseLog& log) { misuse_log_ = &log; }
    void report_misuse(MisuseKind kind, std::uint32_t offset, const std::string& text) const;

    /// For checks that need more than this component. It is called with the offset once a write has taken effect.
    void after_each_write(std::function<void(std::uint32_t)> check) { after_each_write_ = std::move(check); }

    /// A register's value, with no effects.
    std::uint32_t peek(std::uint32_t offset) const;
    /// As system registers are accessed: all of the one at that offset at once. Settle the model first.
    std::uint64_t peek_whole(std::uint32_t offset) const;
    void write_whole(std::uint32_t offset, std::uint64_t value);
    /// The one register that has the offset, if any has.
    std::optional<Register> declaration_at(std::uint32_t offset) const;
    /// Such as "CTL" or "TRCACVR3"; the offset in hexadecimal where there is no register.
    std::string name_of(std::uint32_t offset) const;
    const std::deque<Hooks>& declared() const { return hooks_; }

private:
    static constexpr std::uint32_t word_size = 4;
    enum class History : std::uint8_t { Unwritten, Written, Lost };

    void b_transport(tlm::tlm_generic_payload& access, sc_core::sc_time& delay);
    unsigned transport_dbg(tlm::tlm_generic_payload& access);
    std::optional<std::uint32_t> read(std::uint32_t offset);
    void write(std::uint32_t offset, std::uint32_t value);
    bool is_for_management(std::uint32_t offset) const;
    /// Whether an access to that offset finds no power. If so, it is a misuse.
    [[gnu::noinline]] bool finds_off(std::uint32_t offset, bool is_write) const;
    /// Whether the bus gets an answer other than an error. It may wait.
    [[gnu::noinline]] bool admits(std::uint32_t offset, bool is_write);

    Clocked& owner_;
    std::deque<Hooks> hooks_;
    std::array<const Hooks*, page_size / word_size> hooks_at_{};
    std::array<std::uint32_t, page_size / word_size> stored_{};
    std::optional<std::uint32_t> lock_key_;
    bool external_ = false;
    MisuseLog* misuse_log_ = nullptr;
    std::function<void(std::uint32_t)> after_each_write_;
    std::optional<std::uint32_t> key_at_reset_;
    History history_ = History::Unwritten;
    const Outage* outage_ = nullptr;
    std::function<bool()> shuts_out_debugger_;
    std::optional<Cause> unanswered_;
    sc_core::sc_event powered_;
};

}  // namespace tracefab
