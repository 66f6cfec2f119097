#include "tracefab/base/registers/register_file.hpp"

#include <cstring>

#include "tracefab/base/management.hpp"
#include "tracefab/base/parameters.hpp"
#include "tracefab/base/reporting.hpp"

namespace tracefab {
namespace {

unsigned index_in(const Register& declaration, std::uint32_t offset) {
    return declaration.first + (offset - declaration.offset) / declaration.bytes;
}

tlm::tlm_response_status check_shape(const tlm::tlm_generic_payload& access) {
    const unsigned length = access.get_data_length();
    if (length != sizeof(std::uint32_t) && length != sizeof(std::uint64_t)) {
        return tlm::TLM_BURST_ERROR_RESPONSE;
    }
    if (access.get_address() % length != 0) {
        return tlm::TLM_ADDRESS_ERROR_RESPONSE;
    }
    return access.get_byte_enable_ptr() != nullptr ? tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE : tlm::TLM_OK_RESPONSE;
}

}  // namespace

RegisterFile::Hooks& RegisterFile::Hooks::value(std::function<std::uint32_t()> compute) {
    return values([compute = std::move(compute)](unsigned /*index*/) { return compute(); });
}

RegisterFile::Hooks& RegisterFile::Hooks::values(std::function<std::uint32_t(unsigned)> compute) {
    value_ = std::move(compute);
    return *this;
}

RegisterFile::Hooks& RegisterFile::Hooks::whole_value(std::function<std::uint64_t()> compute) {
    whole_value_ = std::move(compute);
    return *this;
}

RegisterFile::Hooks& RegisterFile::Hooks::on_write(std::function<void(std::uint32_t)> effect) {
    on_write_ = std::move(effect);
    return *this;
}

RegisterFile::Hooks& RegisterFile::Hooks::before_read(std::function<bool()> effect) {
    before_read_ = std::move(effect);
    return *this;
}

RegisterFile::Hooks& RegisterFile::Hooks::after_read(std::function<void()> effect) {
    after_read_ = std::move(effect);
    return *this;
}

RegisterFile::Hooks& RegisterFile::Hooks::programmed_while(std::function<bool()> at_rest) {
    at_rest_ = std::move(at_rest);
    return *this;
}

RegisterFile::Hooks& RegisterFile::Hooks::without_waking() {
    wakes_ = false;
    return *this;
}

RegisterFile::Hooks& RegisterFile::Hooks::kept_at_reset() {
    is_kept_at_reset_ = true;
    return *this;
}

RegisterFile::Hooks& RegisterFile::Hooks::for_management() {
    is_for_management_ = true;
    return *this;
}

RegisterFile::RegisterFile(Clocked& owner) : socket("apb"), owner_(owner) {
    socket.register_b_transport(this, &RegisterFile::b_transport);
    socket.register_transport_dbg(this, &RegisterFile::transport_dbg);
}

RegisterFile::Hooks& RegisterFile::add(const Register& declaration) {
    Hooks& hooks = hooks_.emplace_back(declaration);
    for (std::uint32_t byte = 0; byte < declaration.count * declaration.bytes; byte += word_size) {
        const std::uint32_t word = (declaration.offset + byte) / word_size;
        if (std::exchange(hooks_at_.at(word), &hooks) != nullptr) {
            throw std::logic_error("register " + std::string(declaration.name) + " overlaps another");
        }
        stored_[word] = declaration.reset;
    }
    return hooks;
}

RegisterFile::Hooks& RegisterFile::add(Register declaration, std::uint32_t reset) {
    declaration.reset = reset;
    return add(declaration);
}

void RegisterFile::reset() {
    for (const Hooks& hooks : hooks_) {
        const Register& each = hooks.declaration_;
        if (each.access != Access::ReadOnly && !hooks.is_kept_at_reset_) {
            std::fill_n(stored_.begin() + each.offset / word_size, each.count * each.bytes / word_size, each.reset);
        }
    }
    lock_key_ = key_at_reset_;
    history_ = history_ == History::Unwritten ? history_ : History::Lost;
}

void RegisterFile::set_outage(const Outage* outage) {
    outage_ = outage;
    if (outage == nullptr && unanswered_) {
        powered_.notify(sc_core::SC_ZERO_TIME);
    }
}

std::optional<Cause> RegisterFile::unanswered_access() const {
    return unanswered_;
}

bool RegisterFile::is_for_management(std::uint32_t offset) const {
    const Hooks* hooks = hooks_at_[offset / word_size];
    return offset >= management::devaff0.offset || (hooks != nullptr && hooks->is_for_management_);
}

bool RegisterFile::finds_off(std::uint32_t offset, bool is_write) const {
    if (outage_ == nullptr || (outage_->spares_management && is_for_management(offset))) {
        return false;
    }
    report_misuse(MisuseKind::AccessWhileOff, offset,
                  std::string(is_write ? "a write" : "a read") + " came, but " + outage_->reason);
    return true;
}

bool RegisterFile::admits(std::uint32_t offset, bool is_write) {
    while (finds_off(offset, is_write)) {
        if (outage_->apb == Outage::Apb::Error) {
            return false;
        }
        unanswered_ = Cause::switched_off(outage_->reason, owner_.now());
        sc_core::wait(powered_);
        unanswered_.reset();
        owner_.scheduler().settle();
    }
    return !external_ || !shuts_out_debugger_ || !shuts_out_debugger_() || is_for_management(offset);
}

void RegisterFile::report_misuse(MisuseKind kind, std::uint32_t offset, const std::string& text) const {
    const sc_core::sc_object& component = *socket.get_parent_object();
    if (misuse_log_ != nullptr) {
        misuse_log_->add({owner_.now(), component.name(), name_of(offset), kind, text});
    }
    reporting::send(sc_core::SC_WARNING, reporting::type_of(kind), owner_.scheduler(), component,
                    name_of(offset).append(": ").append(text));
}

std::uint32_t RegisterFile::peek(std::uint32_t offset) const {
    const Hooks* hooks = hooks_at_.at(offset / word_size);
    if (hooks == nullptr || hooks->declaration_.access == Access::WriteOnly) {
        return 0;
    }
    if (hooks->whole_value_) {
        return static_cast<std::uint32_t>(hooks->whole_value_() >> 8 * (offset - hooks->declaration_.offset));
    }
    return hooks->value_ ? hooks->value_(index_in(hooks->declaration_, offset)) : stored_[offset / word_size];
}

std::uint64_t RegisterFile::whole(const Register& which) const {
    return std::uint64_t{stored_[which.offset / word_size + 1]} << 32U | (*this)[which];
}

void RegisterFile::set_whole(const Register& which, std::uint64_t value) {
    stored_[which.offset / word_size + 1] = static_cast<std::uint32_t>(value >> 32U);
    (*this)[which] = static_cast<std::uint32_t>(value);
}

std::uint64_t RegisterFile::peek_whole(std::uint32_t offset) const {
    const bool is_wide = hooks_at_.at(offset / word_size)->declaration_.bytes > word_size;
    return (is_wide ? std::uint64_t{peek(offset + word_size)} << 32U : 0) | peek(offset);
}

void RegisterFile::write_whole(std::uint32_t offset, std::uint64_t value) {
    if (outage_ != nullptr && finds_off(offset, true)) {
        return;
    }
    if (const Register& declaration = hooks_at_.at(offset / word_size)->declaration_; declaration.bytes > word_size) {
        stored_[offset / word_size + 1] = static_cast<std::uint32_t>(value >> 32U) & declaration.writable;
    }
    write(offset, static_cast<std::uint32_t>(value));
}

std::optional<Register> RegisterFile::declaration_at(std::uint32_t offset) const {
    const Hooks* hooks = hooks_at_.at(offset / word_size);
    return hooks != nullptr ? std::optional(hooks->declaration_[index_in(hooks->declaration_, offset)]) : std::nullopt;
}

std::string RegisterFile::name_of(std::uint32_t offset) const {
    const Hooks* hooks = hooks_at_.at(offset / word_size);
    if (hooks == nullptr) {
        return hex_text(offset);
    }
    const Register& declaration = hooks->declaration_;
    return std::string(declaration.name) + (declaration.count > 1 ? std::to_string(index_in(declaration, offset)) : "");
}

void RegisterFile::b_transport(tlm::tlm_generic_payload& access, sc_core::sc_time& delay) {
    // The model cannot be ahead of other processes, so a caller that has run ahead waits for its own time.
    if (delay != sc_core::SC_ZERO_TIME) {
        sc_core::wait(std::exchange(delay, sc_core::SC_ZERO_TIME));
    }
    owner_.scheduler().settle();
    access.set_response_status(check_shape(access));
    external_ = (access.get_address() & external_access) != 0;
    for (unsigned done = 0; done < access.get_data_length() && access.is_response_ok(); done += word_size) {
        const auto offset = static_cast<std::uint32_t>((access.get_address() + done) % page_size);
        if ((outage_ != nullptr || external_) && !admits(offset, access.is_write())) {
            access.set_response_status(tlm::TLM_GENERIC_ERROR_RESPONSE);
            break;
        }
        if (access.is_write()) {
            std::uint32_t value = 0;
            std::memcpy(&value, access.get_data_ptr() + done, word_size);
            write(offset, value);
        } else if (!access.is_read()) {
            break;
        } else if (const auto value = read(offset)) {
            std::memcpy(access.get_data_ptr() + done, &*value, word_size);
        } else {
            access.set_response_status(tlm::TLM_GENERIC_ERROR_RESPONSE);
        }
    }
    external_ = false;
}

unsigned RegisterFile::transport_dbg(tlm::tlm_generic_payload& access) {
    owner_.scheduler().settle();
    const auto offset = static_cast<std::uint32_t>(access.get_address() % page_size);
    if (!access.is_read() || offset % word_size != 0) {
        return 0;
    }
    unsigned done = 0;
    for (; done + word_size <= access.get_data_length() && offset + done < page_size; done += word_size) {
        const std::uint32_t value = peek(offset + done);
        std::memcpy(access.get_data_ptr() + done, &value, word_size);
    }
    return done;
}

std::optional<std::uint32_t> RegisterFile::read(std::uint32_t offset) {
    const Hooks* hooks = hooks_at_[offset / word_size];
    if (hooks != nullptr && hooks->before_read_ && !hooks->before_read_()) {
        return std::nullopt;
    }
    const std::uint32_t value = peek(offset);
    if (hooks != nullptr && hooks->after_read_) {
        hooks->after_read_();
    }
    return value;
}

void RegisterFile::write(std::uint32_t offset, std::uint32_t value) {
    const Hooks* hooks = hooks_at_[offset / word_size];
    if (hooks == nullptr || hooks->declaration_.access == Access::ReadOnly) {
        return;
    }
    if (access_is_locked_out() && offset != *lock_key_) {
        report_misuse(MisuseKind::WriteWhileLocked, offset,
                      "a write of " + hex_text(value) + " was dropped, since the software lock is closed");
        return;
    }
    if (hooks->at_rest_ && !hooks->at_rest_()) {
        report_misuse(MisuseKind::ProgrammedWhileRunning, offset,
                      hex_text(value) + " was written before the component had come to rest");
    }
    history_ = hooks->is_kept_at_reset_ || offset >= management::itctrl.offset ? history_ : History::Written;
    std::uint32_t& stored = stored_[offset / word_size];
    stored = (stored & ~hooks->declaration_.writable) | (value & hooks->declaration_.writable);
    if (hooks->on_write_) {
        hooks->on_write_(value);
    }
    if (after_each_write_) {
        after_each_write_(offset);
    }
    if (hooks->wakes_) {
        owner_.wake();
    }
}

}  // namespace tracefab
