#include "tracefab/riscv/ntrace_generator.hpp"

#include <utility>

#include "tracefab/formats/field.hpp"

namespace tracefab::ntrace {
namespace {

constexpr Field history_full{31};
constexpr std::uint32_t most_repeats = Field{0, 18}.mask();

// PROCESS
constexpr Field process_format{0, 2};
constexpr Field process_privilege{2, 2};
constexpr unsigned process_context_low = 5;
constexpr std::uint32_t with_scontext = 2;

// ECODE
constexpr Field program_trace_lost{2};
constexpr Field ownership_lost{3};

}  // namespace

Generator::Generator(const Settings& settings, Packets& out, const riscv::Timebase& timebase, const Progress& progress,
                     const Choices& choices)
    : riscv::Generator(settings, out, timebase, progress),
      choices_(choices),
      opening_(choices.opening),
      full_count_(1ULL << (choices.count_bits - 1)) {}

[[gnu::flatten]] void Generator::take(const Block& block) {
    if (flowing_) [[likely]] {
        lead_up();
    } else {
        open();
    }
    const std::uint64_t half_words = riscv::half_words_in(block, block.count);
    count(block.count);
    half_words_ += half_words;
    count_ += half_words;
    // A block too long for the field goes in parts. An even rest is whole instructions, since its tail is full-size.
    while (count_ >= 2 * full_count_)
        [[unlikely]] {
            send_count(2 * full_count_ - 2 + count_ % 2);
        }
    follow(block, block.start + half_words * Block::short_size);
}

void Generator::follow(const Block& block, Address end) {
    static constexpr auto owed_after = [] {
        riscv::ByBranchKind<Owed> owed{};
        for (const BranchKind kind : {BranchKind::IndirectJump, BranchKind::IndirectCall, BranchKind::Return,
                                      BranchKind::TrapReturn, BranchKind::Swap}) {
            owed[raw(kind)] = Owed::Indirect;
        }
        return owed;
    }();
    pc_ = block.next;
    owed_ = owed_after[raw(block.branch)];
    const std::uint32_t conditional = block.branch == BranchKind::Conditional ? 1 : 0;
    const std::uint32_t taken = conditional & static_cast<std::uint32_t>(block.taken);
    if (settings_.trace.history) {
        history_ = history_ << conditional | taken;
    } else if (taken != 0) {
        owed_ = Owed::Direct;
    }
    if (!settings_.trace.implicit_return) {
        return;
    }
    if (block.branch == BranchKind::Return || block.branch == BranchKind::Swap) {
        owed_ = returns_.predicts(pc_) ? Owed::Nothing : Owed::Indirect;
        returns_.pop();
    }
    if (riscv::links(block.branch)) {
        returns_.push(end);
    }
}

bool Generator::take_trap(TrapKind /*kind*/) {
    lead_up();
    owed_ = Owed::Indirect;
    return false;
}

void Generator::lead_up() {
    if (history_full.is_set(history_)) [[unlikely]] {
        send_history();
    }
    const bool new_context = progress_.context != announced_ && follows_context();
    // Ownership has no count, so a message that has one must come first; in straight code only a sync can.
    if (is_timer_due() || messages_ >= message_limit_ || (new_context && owed_ == Owed::Nothing)) [[unlikely]] {
        send_sync(SyncReason::Periodic);
    } else if (new_context) [[unlikely]] {
        send_repeats();
        send_branch();
        send_ownership(progress_.context.id != announced_.id);
    } else if (owed_ != Owed::Nothing) {
        send_branch();
    } else if (count_ >= full_count_) [[unlikely]] {
        send_count(count_);
    }
}

void Generator::open() {
    owed_ = Owed::Nothing;
    count_ = 0;
    trap_.reset();
    send_sync(std::exchange(opening_, choices_.opening));
}

[[gnu::flatten]] void Generator::send_sync(SyncReason reason) {
    send_repeats();
    const std::uint64_t offset = out_->bytes.produced();
    const bool describes_more = progress_.taken != progress_.traced;
    const bool with_history = flowing_ && sends_history();
    const bool with_type = with_history || owed_ == Owed::Indirect;
    Tcode code = owed_ == Owed::Direct ? Tcode::DirectBranchSync : Tcode::ProgTraceSync;
    if (with_type) {
        code = with_history ? Tcode::IndirectBranchHistSync : Tcode::IndirectBranchSync;
    }
    MessageWriter message = begin(code);
    message.fixed(reason);
    if (with_type) {
        message.fixed(branch_type());
    }
    message.variable(std::exchange(count_, 0)).address(pc_);
    if (with_history) {
        message.variable(std::exchange(history_, no_history));
    }
    last_time_ = 0;  // which makes the timestamp absolute
    end(message, progress_.taken);
    mark_start(offset, describes_more ? static_cast<std::uint32_t>(out_->bytes.produced() - offset) : 0);
    owed_ = Owed::Nothing;
    last_address_ = pc_;
    note_sync();
    send_ownership(true);
    count_sync_bytes(offset);
}

[[gnu::flatten]] void Generator::send_branch() {
    const bool direct = std::exchange(owed_, Owed::Nothing) == Owed::Direct;
    const std::uint64_t half_words = std::exchange(count_, 0);
    const bool with_history = sends_history();
    const Tcode indirect = with_history ? Tcode::IndirectBranchHist : Tcode::IndirectBranch;
    const Repeatable sent{direct ? Tcode::DirectBranch : indirect, half_words, pc_};
    // Only with a U-ADDR of zero are the same bytes and the same target one thing.
    const bool may_repeat =
        settings_.trace.repeats && !settings_.trace.history && (direct || (pc_ == last_address_ && !trap_));
    if (may_repeat && count_repeat(sent)) {
        return;
    }
    MessageWriter message = begin(sent.code);
    if (direct) {
        message.variable(half_words);
    } else {
        message.fixed(branch_type()).variable(half_words).address(pc_, std::exchange(last_address_, pc_));
    }
    if (with_history) {
        message.variable(std::exchange(history_, no_history));
    }
    end(message, progress_.taken);
    trap_.reset();
    if (may_repeat) {
        last_ = sent;
    }
}

BranchType Generator::branch_type() const {
    if (!trap_) {
        return BranchType::Jump;
    }
    return trap_->kind == TrapKind::Interrupt ? BranchType::Interrupt : BranchType::Exception;
}

[[gnu::flatten]] void Generator::send_ownership(bool with_id) {
    announced_ = progress_.context;
    if (settings_.trace.context) {
        std::uint64_t process = process_privilege.of(riscv::privilege_level(announced_.privilege));
        if (with_id) {
            process |= process_format.of(with_scontext) | std::uint64_t{raw(announced_.id)} << process_context_low;
        }
        end(begin(Tcode::Ownership).variable(process), progress_.traced);
    }
}

void Generator::send_count(std::uint64_t half_words) {
    count_ -= half_words;
    MessageWriter message = begin(Tcode::ResourceFull);
    end(message.fixed(Resource::Count).variable(half_words), progress_.traced);
}

[[gnu::flatten]] void Generator::send_history() {
    const Repeatable full{Tcode::ResourceFull, std::exchange(history_, no_history)};
    if (!settings_.trace.repeats) {
        end(begin(full.code).fixed(Resource::History).variable(full.value), progress_.taken);
    } else if (!count_repeat(full)) {
        // HREPEAT includes the first, which must therefore wait too.
        send_repeats();
        last_ = full;
        count_repeat(full);
    }
}

bool Generator::count_repeat(const Repeatable& message) {
    if (message != last_ || repeats_ == most_repeats) {
        return false;
    }
    ++repeats_;
    repeats_describe_ = progress_.taken;
    return true;
}

void Generator::send_repeats() {
    const Repeatable repeated = std::exchange(last_, {});
    const std::uint32_t times = std::exchange(repeats_, 0);
    if (times == 0) {
        return;
    }
    const bool of_history = repeated.code == Tcode::ResourceFull;
    MessageWriter message(out_->bytes.tail(), of_history ? Tcode::ResourceFull : Tcode::RepeatBranch, settings_.trace);
    if (!of_history) {
        message.variable(times);
    } else if (times == 1) {
        message.fixed(Resource::History).variable(repeated.value);
    } else {
        message.fixed(Resource::RepeatedHistory).variable(repeated.value).variable(times);
    }
    end(message, repeats_describe_);
}

void Generator::send_close() {
    if (history_full.is_set(history_)) {
        send_history();
    }
    if (trap_) {
        send_branch();
    }
    MessageWriter message = begin(Tcode::ProgTraceCorrelation);
    message.fixed(choices_.closing).fixed(settings_.trace.history ? StopData::History : StopData::None);
    message.variable(count_);
    if (settings_.trace.history) {
        message.variable(std::exchange(history_, no_history));
    }
    end(message, progress_.taken);
}

void Generator::send_loss() {
    repeats_ = 0;
    history_ = no_history;
    opening_ = SyncReason::Overflow;
    const std::uint32_t lost = program_trace_lost.mask() | ownership_lost.when(settings_.trace.context);
    end(begin(Tcode::Error).fixed(ErrorType::Overflow).variable(lost), progress_.traced);
}

MessageWriter Generator::begin(Tcode code) {
    if (settings_.trace.repeats) {
        send_repeats();
    }
    return {out_->bytes.tail(), code, settings_.trace};
}

void Generator::end(MessageWriter& message, std::uint64_t traced) {
    if (settings_.trace.timestamps) {
        const std::uint64_t time = timestamp();
        message.variable(time - std::exchange(last_time_, time));
    }
    message.end();
    end_message(traced);
}

}  // namespace tracefab::ntrace
