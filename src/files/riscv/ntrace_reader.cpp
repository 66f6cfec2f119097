#include "files/riscv/ntrace_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "tracefab/formats/types.hpp"

namespace tracefab {
namespace {

constexpr unsigned reason_bits = 4;
constexpr unsigned branch_type_bits = 2;
constexpr unsigned cdf_bits = 2;
constexpr unsigned history_bits = 32;
constexpr unsigned repeat_bits = 18;
constexpr unsigned branch_count_bits = 32;
constexpr unsigned ntrace_address_bits = 63;

/// The low bits of PROCESS. The context is all that lies above them.
namespace process_field {
constexpr Field format{0, 2};
constexpr Field privilege{2, 2};
constexpr Field virtualised{4};
constexpr unsigned context_shift = 5;
constexpr std::uint32_t has_scontext = 2;
}  // namespace process_field

class NTraceFields {
public:
    /// Starts after TCODE.
    explicit NTraceFields(ByteView message) : next_(message.data() + 1), end_(message.data() + message.size()) {}

    bool at_end() const { return next_ == end_; }

    std::uint8_t fixed(unsigned width) {
        while (width_ < width) {
            load();
        }
        width_ -= width;
        return static_cast<std::uint8_t>(std::exchange(bits_, bits_ >> width) & ((1U << width) - 1));
    }

    std::uint64_t variable(const char* name, unsigned limit = 64) {
        load_variable();
        if (overflowed_ || (limit < 64 && bits_ >> limit != 0)) {
            reject_width(name, limit);
        }
        return take();
    }

    void pass_variable() {
        load_variable();
        take();
    }

    std::uint64_t address(bool extended) {
        if (!extended) {
            return variable("the address", ntrace_address_bits) << 1U;
        }
        load_variable();
        if (width_ < 64 && bits_ >> (width_ - 1) != 0) {
            bits_ |= ~std::uint64_t{0} << width_;
        }
        return take() << 1U;
    }

private:
    [[noreturn]] static void reject_width(const char* name, unsigned limit) {
        throw BadTrace(fmt::format("{} has more than {} bits", name, limit));
    }
    [[noreturn]] static void reject_length() { throw BadTrace("the message ends before its last field"); }

    void load() {
        if (ended_ || next_ == end_) {
            reject_length();
        }
        const std::uint64_t data = ntrace_byte::mdo.get(*next_);
        ended_ = ntrace_byte::mseo.get(*next_++) != ntrace_byte::more_follows;
        if (width_ > 64 - ntrace_byte::mdo.width) {
            overflowed_ |= (width_ < 64 ? data >> (64 - width_) : data) != 0;
        }
        bits_ |= width_ < 64 ? data << width_ : 0;
        width_ += ntrace_byte::mdo.width;
    }
    void load_variable() {
        while (!ended_ || width_ == 0) {
            load();
        }
    }
    std::uint64_t take() {
        width_ = 0;
        ended_ = overflowed_ = false;
        return std::exchange(bits_, 0);
    }

    const std::uint8_t* next_;
    const std::uint8_t* end_;
    std::uint64_t bits_ = 0;
    unsigned width_ = 0;
    bool ended_ = false;
    bool overflowed_ = false;
};

/// The fields that a kind of message has besides SYNC, and that are always there.
struct NTraceShape {
    const char* name = nullptr;
    bool branch_type = false;
    bool count = false;
    bool address = false;
    bool history = false;
};

constexpr auto ntrace_shapes = [] {
    using enum NTraceMessage::Code;
    std::array<NTraceShape, 1U << ntrace_byte::mdo.width> shapes{};
    shapes[raw(Ownership)] = {"Ownership"};
    shapes[raw(DirectBranch)] = {"DirectBranch", false, true};
    shapes[raw(IndirectBranch)] = {"IndirectBranch", true, true, true};
    shapes[raw(Error)] = {"Error"};
    shapes[raw(ProgTraceSync)] = {"ProgTraceSync", false, true, true};
    shapes[raw(DirectBranchSync)] = {"DirectBranchSync", false, true, true};
    shapes[raw(IndirectBranchSync)] = {"IndirectBranchSync", true, true, true};
    shapes[raw(ResourceFull)] = {"ResourceFull"};
    shapes[raw(IndirectBranchHist)] = {"IndirectBranchHist", true, true, true, true};
    shapes[raw(IndirectBranchHistSync)] = {"IndirectBranchHistSync", true, true, true, true};
    shapes[raw(RepeatBranch)] = {"RepeatBranch"};
    shapes[raw(ProgTraceCorrelation)] = {"ProgTraceCorrelation"};
    return shapes;
}();

std::uint32_t read_count(NTraceFields& fields) {
    return static_cast<std::uint32_t>(fields.variable("I-CNT", NTraceMessage::count_bits));
}

std::uint32_t read_history(NTraceFields& fields) {
    const auto history = static_cast<std::uint32_t>(fields.variable("HIST", history_bits));
    if (history == 0) {
        throw BadTrace("HIST lacks its stop bit");
    }
    return history;
}

bool counts_branches(const NTraceMessage& message) {
    using enum NTraceMessage::Resource;
    return message.code == NTraceMessage::Code::ResourceFull &&
           (message.reason == raw(NotTakenCount) || message.reason == raw(TakenCount));
}

void read_resource(NTraceFields& fields, NTraceMessage& message) {
    using enum NTraceMessage::Resource;
    message.reason = fields.fixed(reason_bits);
    if (message.reason == raw(Count)) {
        message.count = read_count(fields);
    } else if (message.reason == raw(History) || message.reason == raw(RepeatedHistory)) {
        message.history = read_history(fields);
    } else if (counts_branches(message)) {
        message.history = message.reason == raw(TakenCount) ? 0b11 : 0b10;
        message.repeats = static_cast<std::uint32_t>(fields.variable("the count of branches", branch_count_bits));
    } else {
        message.data = fields.variable("RDATA");
    }
    if (message.reason == raw(RepeatedHistory)) {
        message.repeats = static_cast<std::uint32_t>(fields.variable("HREPEAT", repeat_bits));
    }
}

void read_correlation(NTraceFields& fields, NTraceMessage& message) {
    message.reason = fields.fixed(reason_bits);
    const unsigned extra_fields = fields.fixed(cdf_bits);
    if (extra_fields > 1) {
        throw BadTrace(fmt::format("CDF {} is reserved", extra_fields));
    }
    message.count = read_count(fields);
    if (extra_fields == 1) {
        message.history = read_history(fields);
    }
}

void read_branch(NTraceFields& fields, NTraceMessage& message, bool extend_address) {
    const NTraceShape& shape = ntrace_shapes[raw(message.code)];
    if (is_sync(message.code)) {
        message.reason = fields.fixed(reason_bits);
    }
    if (shape.branch_type) {
        message.branch_type = static_cast<NTraceMessage::BranchType>(fields.fixed(branch_type_bits));
    }
    message.count = read_count(fields);
    if (shape.address) {
        message.address = fields.address(extend_address);
    }
    if (shape.history) {
        message.history = read_history(fields);
    }
}

std::string describe_process(std::uint64_t process) {
    const auto low = static_cast<std::uint32_t>(process);
    return fmt::format(" FORMAT={} PRV={} V={} CONTEXT={:#x}", process_field::format.get(low),
                       process_field::privilege.get(low), process_field::virtualised.get(low),
                       process >> process_field::context_shift);
}

/// The fields that no other kind of message has.
std::string describe_own_fields(const NTraceMessage& message) {
    using enum NTraceMessage::Code;
    using enum NTraceMessage::Resource;
    switch (message.code) {
        case Ownership: return describe_process(message.data);
        case Error: return fmt::format(" ETYPE={} ECODE={:#x}", message.reason, message.data);
        case RepeatBranch: return fmt::format(" B-CNT={}", message.repeats);
        case ProgTraceCorrelation:
            return fmt::format(" EVCODE={} CDF={:d} I-CNT={}", message.reason, message.history.has_value(),
                               message.count);
        case ResourceFull:
            return fmt::format(" RCODE={}", message.reason) +
                   (message.reason == raw(Count) ? fmt::format(" I-CNT={}", message.count) : "") +
                   (message.reason == raw(RepeatedHistory) ? fmt::format(" HREPEAT={}", message.repeats) : "") +
                   (message.reason > raw(RepeatedHistory)
                        ? fmt::format(" RDATA={:#x}", counts_branches(message) ? message.repeats : message.data)
                        : "");
        default: return "";
    }
}

}  // namespace

bool NTraceMessage::starts_tracing() const {
    constexpr std::array<std::uint8_t, 5> reset_debug_enable_overflow_power{1, 3, 5, 7, 9};
    return is_sync(code) && count == 0 && std::ranges::count(reset_debug_enable_overflow_power, reason) != 0;
}

bool NTraceMessage::is_routine_sync() const {
    constexpr std::uint8_t periodic = 2;
    constexpr std::uint8_t count_full = 4;
    return is_sync(code) && (reason == periodic || reason == count_full);
}

bool NTraceMessage::is_sifive_sample() const {
    constexpr std::uint8_t pc_sample = 15;
    return code == Code::ProgTraceSync && reason == pc_sample;
}

bool NTraceMessage::follows_overflow() const {
    constexpr std::uint8_t fifo_overrun = 7;
    return is_sync(code) && reason == fifo_overrun;
}

bool NTraceMessage::has_known_resource() const {
    return code == Code::ResourceFull && (reason <= raw(Resource::RepeatedHistory) || counts_branches(*this));
}

bool NTraceMessage::tells_of_loss() const {
    constexpr std::uint8_t fifo_overrun = 0;
    return code == Code::Error && reason == fifo_overrun;
}

std::optional<std::uint64_t> NTraceMessage::supervisor_context() const {
    return process_field::format.get(static_cast<std::uint32_t>(data)) == process_field::has_scontext
               ? std::optional(data >> process_field::context_shift)
               : std::nullopt;
}

NTraceMessage read_ntrace(ByteView bytes, const riscv::TraceSettings& settings) {
    using enum NTraceMessage::Code;
    NTraceMessage message{ntrace_code(bytes)};
    if (ntrace_shapes[raw(message.code)].name == nullptr) {
        return message;
    }
    NTraceFields fields(bytes);
    fields.fixed(settings.src_bits);
    switch (message.code) {
        case Ownership: message.data = fields.variable("PROCESS"); break;
        case Error:
            message.reason = fields.fixed(reason_bits);
            message.data = fields.variable("ECODE");
            break;
        case ResourceFull: read_resource(fields, message); break;
        case RepeatBranch: message.repeats = static_cast<std::uint32_t>(fields.variable("B-CNT", repeat_bits)); break;
        case ProgTraceCorrelation: read_correlation(fields, message); break;
        default: read_branch(fields, message, settings.extend_address);
    }
    if (settings.timestamps && is_sync(message.code) && fields.at_end()) {
        throw BadTrace("the message ends before its last field, unless the trace has no timestamps");
    }
    if (settings.timestamps && !fields.at_end()) {
        message.timestamp = fields.variable("TSTAMP");
    }
    if (!fields.at_end()) {
        throw BadTrace(
            settings.timestamps
                ? "the message has a field too many"
                : "the message has a field too many, unless the trace has timestamps or a SRC of another width");
    }
    return message;
}

std::optional<SifiveAside> read_sifive_aside(ByteView bytes, const riscv::TraceSettings& settings) {
    constexpr unsigned data_acquisition = 7;
    constexpr unsigned auxiliary_write = 23;
    constexpr unsigned event = 34;
    constexpr unsigned event_with_sync = 35;
    const unsigned code = raw(ntrace_code(bytes));
    const bool is_event = code == event || code == event_with_sync;
    if (!is_event && code != data_acquisition && code != auxiliary_write) {
        return std::nullopt;
    }
    NTraceFields fields(bytes);
    fields.fixed(settings.src_bits);
    SifiveAside aside{.is_sync = code == event_with_sync};
    unsigned data_fields = 2;
    if (is_event) {
        constexpr std::array<std::uint8_t, 3> trigger_watchpoint_sample{8, 14, 15};
        const std::uint8_t source = fields.fixed(reason_bits);
        data_fields = fields.fixed(cdf_bits) + 1U;
        const bool is_control = source == 0;
        aside.is_understood = is_control || std::ranges::count(trigger_watchpoint_sample, source) != 0;
        if (aside.is_understood && (!is_control || data_fields > 1)) {
            aside.address = fields.address(settings.extend_address);
            --data_fields;
        }
    }
    for (; data_fields != 0; --data_fields) {
        fields.pass_variable();
    }
    if (settings.timestamps && !fields.at_end()) {
        aside.timestamp = fields.variable("TSTAMP");
    }
    return aside;
}

std::string describe(const NTraceMessage& message) {
    const NTraceShape& shape = ntrace_shapes[raw(message.code)];
    if (shape.name == nullptr) {
        return fmt::format("Unknown TCODE={}", raw(message.code));
    }
    const bool sync = is_sync(message.code);
    return shape.name + describe_own_fields(message) + (sync ? fmt::format(" SYNC={}", message.reason) : "") +
           (shape.branch_type ? fmt::format(" B-TYPE={}", raw(message.branch_type)) : "") +
           (shape.count ? fmt::format(" I-CNT={}", message.count) : "") +
           (shape.address ? fmt::format(" {}-ADDR={:#x}", sync ? 'F' : 'U', message.address >> 1U) : "") +
           (message.history && !counts_branches(message) ? fmt::format(" HIST={:#x}", *message.history) : "") +
           (message.timestamp ? fmt::format(" TSTAMP={}", *message.timestamp) : "");
}

}  // namespace tracefab
