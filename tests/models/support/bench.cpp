#include "models/support/bench.hpp"

#include <sysc/kernel/sc_cor.h>

#include <stdexcept>
#include <utility>

#include "tracefab/base/management.hpp"
#include "tracefab/base/reporting.hpp"

// SystemC never frees its pool of timed events, and loses track of parts of it when a kernel is replaced.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): LeakSanitizer looks for this name.
extern "C" const char* __lsan_default_suppressions() {
    // SystemC never frees a thread that has spawned one which never ends, nor that one.
    return "leak:sc_simcontext::create_thread_process\n"
           "leak:sc_core::sc_event_timed::allocate";
}

namespace tracefab::test {
namespace {

std::uint32_t access_register(RegisterFile& registers, tlm::tlm_command command, const Register& which,
                              std::uint32_t value) {
    tlm::tlm_generic_payload access;
    access.set_command(command);
    access.set_address(which.offset);
    access.set_data_ptr(reinterpret_cast<unsigned char*>(&value));
    access.set_data_length(sizeof value);
    access.set_streaming_width(sizeof value);
    sc_core::sc_time delay;
    registers.socket.get_base_export()->b_transport(access, delay);
    if (!access.is_response_ok()) {
        throw std::runtime_error("bus error at " + std::string(which.name));
    }
    return value;
}

}  // namespace

FreshKernel::FreshKernel() : context_(std::make_unique<sc_core::sc_simcontext>()) {
    sc_core::sc_curr_simcontext = context_.get();
    sc_core::sc_default_global_context = context_.get();
    sc_core::sc_report_handler::set_actions(sc_core::SC_WARNING, sc_core::SC_THROW);
    sc_core::sc_report_handler::set_actions(sc_core::SC_ID_NO_SC_START_ACTIVITY_, sc_core::SC_DO_NOTHING);
    reporting::set_actions(sc_core::SC_DO_NOTHING);
}

sc_core::sc_cor_pkg*& coroutine_package_of(sc_core::sc_simcontext& context);

/// An explicit instantiation may name a private member.
template <auto member>
struct ContextOpener {
    friend sc_core::sc_cor_pkg*& coroutine_package_of(sc_core::sc_simcontext& context) { return context.*member; }
};
template struct ContextOpener<&sc_core::sc_simcontext::m_cor_pkg>;

FreshKernel::~FreshKernel() {
    // SystemC 3.0 would delete it before the threads that still wait, which then use it.
    const std::unique_ptr<sc_core::sc_cor_pkg> package(std::exchange(coroutine_package_of(*context_), nullptr));
    context_.reset();
    sc_core::sc_curr_simcontext = nullptr;
    sc_core::sc_default_global_context = nullptr;
}

void Bench::run_to(Time time) {
    scheduler.fence(time);
    sc_core::sc_start(scheduler.to_kernel(time - scheduler.kernel_time()));
    scheduler.settle();
}

void Bench::run_thread(const std::function<void()>& software, Time limit) {
    bool returned = false;
    sc_core::sc_spawn([&] {
        software();
        returned = true;
        sc_core::sc_pause();
    });
    scheduler.fence(scheduler.kernel_time() + limit);
    sc_core::sc_start(scheduler.to_kernel(limit));
    if (!returned) {
        throw std::runtime_error("the software is still waiting");
    }
    scheduler.settle();
}

std::uint32_t read_register(RegisterFile& registers, const Register& which) {
    return access_register(registers, tlm::TLM_READ_COMMAND, which, 0);
}

void write_register(RegisterFile& registers, const Register& which, std::uint32_t value) {
    access_register(registers, tlm::TLM_WRITE_COMMAND, which, value);
}

void unlock(RegisterFile& registers) {
    write_register(registers, management::lar, management::unlock_key);
}

}  // namespace tracefab::test
