#include "software/debug/board.hpp"

#include <utility>

namespace tracefab::debug {
namespace {

constexpr Time most_time_owed = microseconds(100);

}  // namespace

Board::Board(Platform& platform, Machine& machine)
    : memory_params_(platform.memory().params()),
      memory_(machine.memory),
      thread_("tracefab:client", static_cast<CpuId>(platform.cpus().size()), *platform.cpus().front(), platform.apb(),
              machine.records.costs) {}

std::optional<std::uint64_t> Board::read(const Transfer& transfer) {
    if (is_in_memory(transfer)) {
        owed_ += memory_params_.read_latency;
        catch_up();
        if (on_memory_read) {
            on_memory_read(transfer);
        }
        return memory_.read_word(transfer.address, transfer.bytes);
    }
    const bool is_answered = access_register(transfer, [&](Address address) { thread_.read(address, transfer.bytes); });
    return is_answered ? std::optional(thread_.last_read()) : std::nullopt;
}

bool Board::write(const Transfer& transfer, std::uint64_t value) {
    if (is_in_memory(transfer)) {
        owed_ += memory_params_.write_latency;
        catch_up();
        memory_.write_word(transfer.address, transfer.bytes, value);
        return true;
    }
    return access_register(transfer, [&](Address address) { thread_.write(address, transfer.bytes, value); });
}

void Board::pass(Time duration) {
    owed_ += duration;
    if (owed_ >= most_time_owed) {
        catch_up();
    }
}

void Board::catch_up() {
    if (owed_ != Time{}) {
        thread_.delay(std::exchange(owed_, Time{}));
    }
    thread_.cpu().settle();
}

Time Board::access_time() const {
    return access_began_ == Time::never() ? Time{} : thread_.now() - access_began_;
}

bool Board::is_in_memory(const Transfer& transfer) const {
    return transfer.route == Route::System && transfer.address >= memory_params_.base &&
           transfer.address - memory_params_.base <= memory_params_.size - transfer.bytes;
}

bool Board::access_register(const Transfer& transfer, const std::function<void(Address)>& access) {
    catch_up();
    if ((raw(transfer.address) & ApbBus::from_debugger) != 0) {
        return false;
    }
    bool is_answered = true;
    access_began_ = thread_.now();
    try {
        access(transfer.address + (transfer.route == Route::DebugBus ? ApbBus::from_debugger : 0));
    } catch (const BusError&) {
        is_answered = false;
    }
    access_began_ = Time::never();
    return is_answered;
}

}  // namespace tracefab::debug
