#include "decode/etm4/source_decoder.hpp"

#include <fmt/core.h>
#include <opencsd/c_api/opencsd_c_api.h>

#include <algorithm>
#include <array>
#include <limits>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "decode/buffer_reading.hpp"
#include "decode/turns.hpp"
#include "files/opencsd_setup.hpp"
#include "tracefab/formats/etm4/packets.hpp"
#include "tracefab/formats/isa/aarch64.hpp"

namespace tracefab::decode {
namespace {

/// OpenCSD lists its trees in variables that all threads share.
std::mutex opencsd_lists;

BranchKind last_instruction_kind(const ocsd_generic_trace_elem& range) {
    const bool links = range.last_i_subtype == OCSD_S_INSTR_BR_LINK;
    switch (range.last_i_type) {
        case OCSD_INSTR_OTHER: return BranchKind::None;
        case OCSD_INSTR_BR:
            if (range.last_instr_cond != 0 && !links) {
                return BranchKind::Conditional;
            }
            return links ? BranchKind::Call : BranchKind::Jump;
        case OCSD_INSTR_BR_INDIRECT:
            if (range.last_i_subtype == OCSD_S_INSTR_V8_RET || range.last_i_subtype == OCSD_S_INSTR_V7_IMPLIED_RET) {
                return BranchKind::Return;
            }
            if (range.last_i_subtype == OCSD_S_INSTR_V8_ERET) {
                return BranchKind::TrapReturn;
            }
            return links ? BranchKind::IndirectCall : BranchKind::IndirectJump;
        case OCSD_INSTR_WFI_WFE: return BranchKind::Wait;
        default: return BranchKind::Barrier;
    }
}

MemorySpace space_of(const ocsd_pe_context& context) {
    using enum MemorySpace;
    const bool is_el2 = context.el_valid != 0 && context.exception_level == ocsd_EL2;
    if (context.security_level == ocsd_sec_root) {
        return Root;
    }
    if (context.security_level == ocsd_sec_realm) {
        return is_el2 ? RealmEl2 : RealmEl1;
    }
    if (context.el_valid != 0 && context.exception_level == ocsd_EL3) {
        return El3;
    }
    if (context.security_level == ocsd_sec_secure) {
        return is_el2 ? SecureEl2 : SecureEl1;
    }
    return is_el2 ? NonSecureEl2 : NonSecureEl1;
}

/// Tells the visitor of T32 instructions, in as many ranges as it takes for their masks to give each one's size.
void visit_t32(InstructionRange whole, const Code& code, TraceVisitor& visitor) {
    const auto is_short = [&code](Address address) {
        constexpr std::uint8_t least_high_byte_of_long = 0xE8;
        const ByteView high_byte = code.bytes_at(address + 1);
        return high_byte.empty() || high_byte.front() < least_high_byte_of_long;
    };
    for (;;) {
        InstructionRange part = whole;
        part.count = std::min(whole.count, Block::mask_bits);
        for (std::uint32_t index = 0; index < part.count; ++index) {
            part.short_mask |= (is_short(part.address_of(index)) ? std::uint64_t{1} : 0) << index;
        }
        if (part.count == whole.count) {
            visitor.instructions(part);
            return;
        }
        whole.start = part.end = part.address_of(part.count);
        whole.count -= part.count;
        part.last = BranchKind::None;
        part.taken = false;
        visitor.instructions(part);
    }
}

/// OpenCSD 1.3.3 would run on through the returns of FEAT_PAuth_LR, which came with ETE 1.3, so it is shown a RET.
void replace_recent_returns(const Etm4Registers& tracer, Address start, std::span<std::uint8_t> a64_code) {
    constexpr Field architecture{12, 4};
    constexpr Field revision{16, 4};
    if (architecture.get(tracer.trcdevarch) < 5 || revision.get(tracer.trcdevarch) < 3) [[likely]] {
        return;
    }
    constexpr std::array<std::uint8_t, 4> ret{0xC0, 0x03, 0x5F, 0xD6};
    for (std::size_t at = (0 - raw(start)) % ret.size(); at + ret.size() <= a64_code.size(); at += ret.size()) {
        const auto opcode = get_le<std::uint32_t>(a64_code.subspan(at));
        const bool has_label = (opcode & 0xFFC0001F) == 0x5500001F;     // RETAASPPC and RETABSPPC
        const bool has_register = (opcode & 0xFFFFFBE0) == 0xD65F0BE0;  // RETAASPPCR and RETABSPPCR
        if (has_label || has_register) {
            std::ranges::copy(ret, &a64_code[at]);
        }
    }
}

Transaction step_of(trace_memtrans_t step) {
    if (step == OCSD_MEM_TRANS_COMMIT) {
        return Transaction::Commit;
    }
    return step == OCSD_MEM_TRANS_FAIL ? Transaction::Failure : Transaction::Start;
}

/// A sync, the address 0, an atom and a commit. OpenCSD has no address until it is sent one, but would follow code from
/// there to an exception that comes first.
Bytes first_packets(const Etm4Registers& tracer) {
    Bytes packets;
    etm4::PacketWriter out(packets);
    out.synchronise(std::nullopt);
    out.address(Address{});
    out.atom(false);
    out.flush_atoms();
    if (tracer.trcidr8 != 0) {
        packets.push_back(ETM4_PKT_I_COMMIT);
        packets.push_back(1);
    }
    return packets;
}

}  // namespace

struct SourceDecoder::Callbacks {
    static SourceDecoder& owner(const void* context) {
        return *static_cast<SourceDecoder*>(const_cast<void*>(context));
    }

    static std::uint32_t read_code(const void* context, ocsd_vaddr_t address, ocsd_mem_space_acc_t /*space*/,
                                   std::uint32_t wanted, std::uint8_t* out) {
        const ByteView bytes = owner(context).code_.bytes_at(Address{address});
        const std::size_t count = std::min<std::size_t>(wanted, bytes.size());
        std::copy_n(bytes.begin(), count, out);
        if (owner(context).is_in_aarch64_) {
            replace_recent_returns(owner(context).registers_, Address{address}, {out, count});
        }
        return static_cast<std::uint32_t>(count);
    }

    static ocsd_err_t attach_code(SourceDecoder& self) {
        return ocsd_dt_add_callback_mem_acc(self.tree_.get(), 0, std::numeric_limits<ocsd_vaddr_t>::max(),
                                            OCSD_MEM_SPACE_ANY, &read_code, &self);
    }

    // This sees each packet first. OpenCSD catches the exception, and gives up on the packet with a fatal response.
    static void screen_packet(const void* context, ocsd_datapath_op_t operation, ocsd_trc_index_t index,
                              const void* parsed, std::uint32_t /*size*/, const std::uint8_t* /*bytes*/) {
        if (operation != OCSD_OP_DATA) {
            return;
        }
        SourceDecoder& self = owner(context);
        const auto& packet = *static_cast<const ocsd_etmv4_i_pkt*>(parsed);
        self.last_packet_ = index;
        if (!self.pending_.admit(packet)) {
            throw std::runtime_error("a packet that cannot be here");
        }
        self.was_sent_context_id_ |= packet.context.updated_c != 0;
        self.was_sent_vmid_ |= packet.context.updated_v != 0;
        if (packet.type == ETM4_PKT_I_CTXT) {
            return;
        }
        const bool address_due = std::exchange(self.exception_lacks_address_, packet.type == ETM4_PKT_I_EXCEPT);
        if (packet.type == ETM4_PKT_I_EXCEPT) {
            self.last_exception_ = {index};
        } else if (is_address_packet(packet) && address_due) {
            self.last_exception_.return_address = Address{packet.v_addr.val};
        } else if (is_address_packet(packet)) {
            self.visitor_->address_given(self.where_);
        } else if (packet.type == ETM4_PKT_I_TIMESTAMP && self.registers_.has_timestamps()) {
            // The timestamp's element would be too late: it comes only after the next atom's code has been read.
            self.follow_timestamp(packet.ts.timestamp);
        }
    }

    // OpenCSD would swallow an exception, so it travels round the library.
    static ocsd_datapath_resp_t take_element(const void* context, ocsd_trc_index_t index, std::uint8_t /*id*/,
                                             const ocsd_generic_trace_elem* element) {
        SourceDecoder& self = owner(context);
        try {
            if (!self.from_visitor_) {
                visit(self, *element, index);
            }
        } catch (...) {
            self.from_visitor_ = std::current_exception();
        }
        return self.from_visitor_ ? OCSD_RESP_FATAL_SYS_ERR : OCSD_RESP_CONT;
    }

    // After a Q element an exception may return to below the next instruction. OpenCSD 1.3.3 then takes all the code
    // from there on to have run.
    static bool overruns_exception(SourceDecoder& self, const ocsd_generic_trace_elem& element,
                                   ocsd_trc_index_t index) {
        auto& exception = self.last_exception_;
        if (index != exception.index || !exception.return_address) [[likely]] {
            return false;
        }
        if (element.elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE) {
            return exception.is_overrun = Address{element.st_addr} > *exception.return_address;
        }
        return element.elem_type == OCSD_GEN_TRC_ELEM_ADDR_NACC && exception.is_overrun;
    }

    static void visit(SourceDecoder& self, const ocsd_generic_trace_elem& element, ocsd_trc_index_t index) {
        TraceVisitor& visitor = *self.visitor_;
        if (overruns_exception(self, element, index)) {
            return;
        }
        switch (element.elem_type) {
            case OCSD_GEN_TRC_ELEM_INSTR_RANGE: visit_range(self, element, index); break;
            case OCSD_GEN_TRC_ELEM_PE_CONTEXT: visit_context(self, element.context); break;
            case OCSD_GEN_TRC_ELEM_EXCEPTION:
                visitor.exception({self.where_, element.exception_number, Address{element.en_addr},
                                   element.excep_ret_addr_br_tgt != 0});
                break;
            case OCSD_GEN_TRC_ELEM_EXCEPTION_RET: visitor.exception_return(self.where_); break;
            case OCSD_GEN_TRC_ELEM_TIMESTAMP:
                visitor.timestamp(self.where_, element.timestamp);
                if (element.has_cc != 0) {
                    visitor.cycle_count(self.where_, Cycle{element.cycle_count});
                }
                break;
            case OCSD_GEN_TRC_ELEM_CYCLE_COUNT:
                visitor.cycle_count(
                    self.where_, element.cycle_count != 0 ? std::optional(Cycle{element.cycle_count}) : std::nullopt);
                break;
            case OCSD_GEN_TRC_ELEM_TRACE_ON: visitor.discontinuity(self.where_, Discontinuity::TraceOn); break;
            case OCSD_GEN_TRC_ELEM_NO_SYNC: visit_loss_of_sync(self, element.unsync_eot_info); break;
            case OCSD_GEN_TRC_ELEM_ADDR_NACC: visitor.unreadable(self.where_, Address{element.st_addr}); break;
            case OCSD_GEN_TRC_ELEM_I_RANGE_NOPATH:
                visitor.unknown_path(
                    {self.where_, Address{element.st_addr}, Address{element.en_addr}, element.num_instr_range});
                break;
            case OCSD_GEN_TRC_ELEM_MEMTRANS: visitor.transaction(self.where_, step_of(element.mem_trans)); break;
            default: break;
        }
    }

    static void visit_context(SourceDecoder& self, const ocsd_pe_context& context) {
        self.is_in_aarch64_ = context.bits64 != 0;
        constexpr Field sends_context_id{6};
        // Only damage gives an ID that the tracer was not set to send. OpenCSD repeats the last for good, past any
        // reset.
        const bool has_id = context.ctxt_id_valid != 0 && self.was_sent_context_id_ &&
                            sends_context_id.is_set(self.registers_.trcconfigr);
        const bool has_vmid = context.vmid_valid != 0 && self.was_sent_vmid_ && self.registers_.has_tasks_in_vmid();
        const bool changes_space = std::exchange(self.space_, space_of(context)) != space_of(context);
        if (has_id || has_vmid) {
            // A kernel that does not write the PID to CONTEXTIDR leaves it at zero.
            const std::uint32_t id = has_vmid && context.vmid != 0 ? context.vmid : has_id ? context.context_id : 0;
            self.has_context_id_ = true;
            self.enter(id != 0 ? TaskId{id} : self.default_task_);
        } else if (changes_space &&
                   self.code_of_({self.where_.cpu, self.where_.task, self.timestamp_, self.space_}).user !=
                       self.code_.user) {
            self.enter(self.where_.task);
        }
    }

    static void visit_range(SourceDecoder& self, const ocsd_generic_trace_elem& range, ocsd_trc_index_t index) {
        const BranchKind last = last_instruction_kind(range);
        const std::uint64_t offset = self.offset_of(index) - self.buffer_start_;
        InstructionRange found{self.where_,
                               Address{range.st_addr},
                               Address{range.en_addr},
                               range.num_instr_range,
                               last,
                               last != BranchKind::None && range.last_instr_exec != 0,
                               offset};
        if (range.isa == ocsd_isa_thumb2) [[unlikely]] {
            found.set = InstructionSet::T32;
            visit_t32(found, self.code_, *self.visitor_);
            return;
        }
        found.set = range.isa == ocsd_isa_arm ? InstructionSet::A32 : InstructionSet::A64;
        self.visitor_->instructions(found);
    }

    static void visit_loss_of_sync(SourceDecoder& self, unsync_info_t reason) {
        if (reason == UNSYNC_OVERFLOW) {
            self.visitor_->discontinuity(self.where_, Discontinuity::Overflow);
        } else if (reason == UNSYNC_DISCARD) {
            self.visitor_->discontinuity(self.where_, Discontinuity::LostSync);
        }
    }
};

void SourceDecoder::TreeDeleter::operator()(void* tree) const {
    const std::scoped_lock lock(opencsd_lists);
    ocsd_destroy_dcd_tree(tree);
}

SourceDecoder::SourceDecoder(const TraceSource& source, CodeOfTask code_of, TraceVisitor& visitor,
                             const std::string& place)
    : code_of_(std::move(code_of)),
      visitor_(&visitor),
      registers_(source.registers),
      where_{source.cpu},
      pending_(source) {
    if (visitor.wants_packets()) {
        throw InputError(
            place, "this is ETMv4 or ETE trace; list its packets with trc_pkt_lister -ss_dir DIR/snapshot -logstdout");
    }
    const auto require = [&](ocsd_err_t result) {
        if (result != OCSD_OK) {
            std::array<char, 256> reason{};
            ocsd_err_str(result, reason.data(), reason.size());
            throw InputError(place, fmt::format("OpenCSD refuses the tracer registers of CPU {}: {}", raw(source.cpu),
                                                reason.data()));
        }
    };
    const std::scoped_lock lock(opencsd_lists);
    // Its one logger would keep each error, for which we have no use, without a lock.
    static const ocsd_err_t silenced = ocsd_def_errlog_init(OCSD_ERR_SEV_NONE, 0);
    require(silenced);
    tree_.reset(ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0));
    require(tree_ ? OCSD_OK : OCSD_ERR_MEM);
    unsigned char id = 0;
    // Left to go on after an error, as when its return stack runs out, release 1.3.3 uses memory that it has freed.
    constexpr int flags = OCSD_CREATE_FLG_FULL_DECODER | OCSD_OPFLG_PKTDEC_HALT_BAD_PKTS;
    require(add_opencsd_decoder(tree_.get(), flags, source.registers, id, source.core));
    require(Callbacks::attach_code(*this));
    require(send_elements_to(tree_.get(), &Callbacks::take_element, this));

    // Options that OpenCSD lacks, such as data trace, show only when the first packet fails.
    const Bytes first = first_packets(registers_);
    std::uint32_t taken = 0;
    const ocsd_datapath_resp_t response = ocsd_dt_process_data(
        tree_.get(), OCSD_OP_DATA, 0, static_cast<std::uint32_t>(first.size()), first.data(), &taken);
    require(OCSD_DATA_RESP_IS_FATAL(response) ? OCSD_ERR_HW_CFG_UNSUPP : OCSD_OK);
    require(ocsd_dt_attach_packet_callback(tree_.get(), id, OCSD_C_API_CB_PKT_MON,
                                           reinterpret_cast<void*>(&Callbacks::screen_packet), this));
    reset();
    enter(unknown_task);
}

void SourceDecoder::enter(TaskId task) {
    where_.task = task;
    code_ = code_of_({where_.cpu, task, timestamp_, space_});
    code_.isa = &aarch64::isa;
    visitor_->code_in_use(where_.cpu, code_);
}

void SourceDecoder::follow_timestamp(std::uint64_t value) {
    timestamp_ = value;
    const AddressSpace* before = code_.user;
    enter(where_.task);
    if (code_.user != before) {
        // OpenCSD caches code until the context changes or its source of code does.
        ocsd_dt_remove_mem_acc(tree_.get(), 0, OCSD_MEM_SPACE_ANY);
        Callbacks::attach_code(*this);
    }
}

void SourceDecoder::restart(Discontinuity cause, TaskId task) {
    finish();
    due_ = cause;
    default_task_ = task;
    timestamp_.reset();
    enter(task);
}

void SourceDecoder::start_buffer() {
    buffer_start_ = bytes_fed_;
    wanted_ = visitor_->next_wanted(where_.cpu, 0);
}

void SourceDecoder::decode_buffer(FileReader& file, std::uint64_t size, TaskId task) {
    restart(Discontinuity::NewBuffer, task);
    start_buffer();
    read_in_pieces(file, size, [this](ByteView piece) { feed(piece); });
    finish();
}

void SourceDecoder::feed(ByteView packets) {
    while (!packets.empty()) {
        const std::uint64_t offset = bytes_fed_ - buffer_start_;
        if (offset == wanted_.end) {
            finish();
            wanted_ = visitor_->next_wanted(where_.cpu, offset);
        }
        const bool is_wanted = offset >= wanted_.first;
        const std::size_t size =
            std::min<std::uint64_t>((is_wanted ? wanted_.end : wanted_.first) - offset, packets.size());
        if (is_wanted) {
            take(packets.first(size));
        } else {
            bytes_fed_ += size;
        }
        packets = packets.subspan(size);
    }
}

void SourceDecoder::take(ByteView packets) {
    const bool has_turn = visitor_->has_turn_for(packets.size());
    if (due_) {
        visitor_->discontinuity(where_, *std::exchange(due_, std::nullopt));
        backlog_ = visitor_->takes_turns() ? std::make_unique<Backlog>() : nullptr;
    }
    if (const std::uint64_t bytes = sync_search_.take(packets); bytes != 0) {
        visitor_->unsynced(where_, bytes);
    }
    // Without syncs, nothing can be skipped.
    constexpr std::size_t longest_backlog = 8 * turn_length;
    if (backlog_ && (has_turn || backlog_->all().size() > longest_backlog)) {
        catch_up();
    }
    if (backlog_ && backlog_->all().size() > longest_backlog) {
        backlog_.reset();
    }
    if (backlog_ && !has_turn) {
        backlog_->add_skipped(packets);
        bytes_fed_ += packets.size();
        return;
    }
    if (backlog_) {
        backlog_->add_decoded(packets);
    }
    decode(packets);
}

void SourceDecoder::catch_up() {
    if (backlog_->skipped().empty()) {
        return;
    }
    static TraceVisitor nobody;
    TraceVisitor* const visitor = std::exchange(visitor_, &nobody);
    const ByteView all = backlog_->all();
    if (const std::optional<Backlog::LeadIn> lead_in = backlog_->lead_in(); !lead_in) {
        bytes_fed_ -= backlog_->skipped().size();
        decode(backlog_->skipped());
        backlog_->keep_last(all.size());
    } else if (try_lead_in(*lead_in)) {
        backlog_->keep_last(lead_in->period.size() + lead_in->rest.size());
    } else {
        start_again(all.size());
        decode(all);
        backlog_.reset();
    }
    visitor_ = visitor;
}

bool SourceDecoder::try_lead_in(const Backlog::LeadIn& lead_in) {
    const bool needs_context_id = registers_.has_context_ids();
    const bool needs_timestamp = registers_.has_timestamps();
    start_again(lead_in.period.size() + lead_in.rest.size());
    decode(lead_in.period);
    const bool knows_all = (has_context_id_ || !needs_context_id) && (timestamp_ || !needs_timestamp);
    decode(lead_in.rest);
    return knows_all;
}

void SourceDecoder::start_again(std::size_t bytes) {
    reset();
    bytes_fed_ -= bytes;
    has_context_id_ = false;
    timestamp_.reset();
    enter(default_task_);
}

void SourceDecoder::decode(ByteView packets) {
    while (!packets.empty()) {
        std::uint32_t taken = 0;
        const ocsd_datapath_resp_t response = ocsd_dt_process_data(
            tree_.get(), OCSD_OP_DATA, static_cast<ocsd_trc_index_t>(bytes_fed_),
            static_cast<std::uint32_t>(std::min(packets.size(), mebibyte)), packets.data(), &taken);
        rethrow_from_visitor();
        if (OCSD_DATA_RESP_IS_FATAL(response)) {
            report_error("a packet is not valid, or contradicts those before it");
            visitor_->discontinuity(where_, Discontinuity::LostSync);
            reset();
            enter(default_task_);
        }
        const std::size_t used = std::clamp<std::size_t>(taken, 1, packets.size());
        bytes_fed_ += used;
        packets = packets.subspan(used);
    }
}

void SourceDecoder::finish() {
    if (!due_) {
        if (backlog_ && visitor_->has_turn_for(0)) {
            catch_up();
        }
        if (const std::uint64_t bytes = sync_search_.finish(); bytes != 0) {
            visitor_->unsynced(where_, bytes);
        }
        due_ = Discontinuity::NewBuffer;
        ocsd_dt_process_data(tree_.get(), OCSD_OP_EOT, 0, 0, nullptr, nullptr);
        rethrow_from_visitor();
        reset();
    }
}

void SourceDecoder::reset() {
    exception_lacks_address_ = false;
    last_exception_ = {};
    was_sent_context_id_ = was_sent_vmid_ = false;
    pending_.reset();
    ocsd_dt_process_data(tree_.get(), OCSD_OP_RESET, 0, 0, nullptr, nullptr);
}

std::uint64_t SourceDecoder::offset_of(std::uint32_t index) const {
    // OpenCSD's index has 32 bits, and the packet is near the piece that is being fed.
    return bytes_fed_ + static_cast<std::int32_t>(index - static_cast<std::uint32_t>(bytes_fed_));
}

void SourceDecoder::rethrow_from_visitor() {
    if (from_visitor_) {
        std::rethrow_exception(from_visitor_);
    }
}

void SourceDecoder::report_error(const std::string& what) {
    visitor_->error(
        fmt::format("CPU {}, at byte {} of its packets: {}", raw(where_.cpu), offset_of(last_packet_), what));
}

}  // namespace tracefab::decode
