#include "decode/trace_import.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <stdexcept>
#include <utility>

#include "decode/code.hpp"
#include "decode/decode.hpp"
#include "files/perf/reader.hpp"
#include "text/wording.hpp"
#include "tracefab/formats/etm4/packets.hpp"

namespace tracefab::decode {
namespace {

TrapKind trap_kind_of(std::uint32_t type) {
    switch (static_cast<etm4::ExceptionType>(type)) {
        case etm4::ExceptionType::Call: return TrapKind::SystemCall;
        case etm4::ExceptionType::Trap: return TrapKind::Undefined;
        case etm4::ExceptionType::InstructionFault: return TrapKind::InstructionFault;
        case etm4::ExceptionType::DataFault: return TrapKind::DataFault;
        default: return TrapKind::Interrupt;
    }
}

class TraceImport final : public TraceVisitor {
public:
    /// Ends the decoding.
    struct Full : std::exception {};

    explicit TraceImport(const imports::Options& options)
        : options_(options), importer_(options), room_(options.max_instructions) {}

    void image_missing(const std::string& path) override { missing_.insert(path); }
    void buffer_of_thread(TaskId thread) override {
        thread_ = threads_.try_emplace(thread, CpuId{static_cast<std::uint32_t>(threads_.size())}).first->second;
        for (auto& [cpu, source] : sources_) {
            source.task.reset();
        }
    }
    void code_in_use(CpuId cpu, const Code& code) override {
        Source& source = source_of(cpu);
        source.code = code;
        source.task.reset();
    }

    void instructions(const InstructionRange& range) override {
        Source& source = source_of(range.where.cpu);
        if (source.task != range.where.task) {
            enter(source, flow_of(range.where.cpu), range.where.task);
        }
        imports::Flow& flow = *source.flow;
        const bool can_replay = range.set == InstructionSet::A64 || range.set == InstructionSet::Rv64;
        imports::CodeTable* const table = can_replay ? source.table_for(range.start) : nullptr;
        if (table == nullptr) {
            foreign_ += range.count;
            flow.lose_instructions();
            return;
        }
        const auto count = static_cast<std::uint32_t>(std::min<std::uint64_t>(range.count, room_));
        flow.retire(*table, range.start, count);
        flow.note_taken(range.taken);
        source.follows_timestamp = false;
        if (room_ -= count; count != range.count) {
            throw Full();
        }
    }
    void exception(const Exception& exception) override {
        const Address address = exception.return_address;
        flow_of(exception.where.cpu)
            .take_exception(trap_kind_of(exception.type), address != Address{} ? std::optional(address) : std::nullopt);
        source_of(exception.where.cpu).follows_timestamp = false;
    }
    void timestamp(Where where, std::uint64_t /*value*/) override { source_of(where.cpu).follows_timestamp = true; }
    void cycle_count(Where where, std::optional<Cycle> cycles) override {
        // The count in a timestamp packet does not start the counter again.
        if (!std::exchange(source_of(where.cpu).follows_timestamp, false) && options_.keeps_times) {
            flow_of(where.cpu).count_cycles(cycles ? std::optional(cycles->count()) : std::nullopt);
        }
    }
    void discontinuity(Where where, Discontinuity cause) override {
        is_gap(cause) ? flow_of(where.cpu).lose_instructions() : flow_of(where.cpu).interrupt();
    }
    void unreadable(Where where, Address address) override {
        first_unreadable_ = unreadable_++ == 0 ? address : first_unreadable_;
        flow_of(where.cpu).lose_instructions();
    }
    void error(const std::string& message) override { first_error_ = errors_++ == 0 ? message : first_error_; }

    imports::Result finish(bool was_cut) {
        if (!importer_.has_instructions()) {
            const std::vector<std::string> causes = warnings();
            throw InputError(options_.source.string(),
                             "no instruction decodes from it" + (causes.empty() ? "" : ": " + causes.front()));
        }
        imports::Result result = importer_.finish(was_cut);
        result.warnings = warnings();
        return result;
    }

private:
    /// A tracer.
    struct Source {
        Code code;
        std::optional<TaskId> task;  ///< Unless the flow has yet to be told of it, or of the code.
        imports::Flow* flow = nullptr;
        imports::CodeTable* user_table = nullptr;
        imports::CodeTable* kernel_table = nullptr;
        bool follows_timestamp = false;

        /// Null if no instruction can lie there.
        imports::CodeTable* table_for(Address address) const {
            // Each task's table would otherwise get empty pages for all the kernel's code.
            const bool may_be_own =
                user_table != nullptr && (!is_kernel_address(address) || code.user->mapping_at(address) != nullptr);
            for (imports::CodeTable* table : {may_be_own ? user_table : nullptr, kernel_table}) {
                if (table != nullptr && table->is_aligned(address) && table->at(address).size != 0) {
                    return table;
                }
            }
            return nullptr;
        }
    };

    Source& source_of(CpuId cpu) {
        if (latest_ == nullptr || latest_->first != cpu) {
            latest_ = &*sources_.try_emplace(cpu).first;
        }
        return latest_->second;
    }
    imports::Flow& flow_of(CpuId cpu) { return importer_.flow_of(thread_.value_or(cpu)); }

    void enter(Source& source, imports::Flow& flow, TaskId task) {
        const Code& code = source.code;
        const auto table_of = [&](const AddressSpace* space) {
            return space != nullptr ? &importer_.table_of(*code.isa, *space) : nullptr;
        };
        source.task = task;
        source.flow = &flow;
        source.user_table = table_of(code.user);
        source.kernel_table = table_of(code.kernel);
        flow.enter({task != unknown_task ? std::optional(task) : std::nullopt, code.user,
                    code.task_name.empty() ? importer_.name() : std::string(code.task_name)});
    }

    std::vector<std::string> warnings() const {
        std::vector<std::string> all;
        if (unreadable_ != 0) {
            all.push_back(fmt::format(
                "the trace leads to unknown code in {}, first at {:#x}{}", counted(unreadable_, "place"),
                raw(first_unreadable_),
                missing_.empty() ? "" : fmt::format(", and these images are missing: {}", fmt::join(missing_, ", "))));
        }
        if (foreign_ != 0) {
            all.push_back(counted(foreign_, "instruction") + " left out, since only A64 and RV64 code can be replayed");
        }
        if (errors_ != 0) {
            all.push_back(
                fmt::format("the trace is damaged in {}; the first: {}", counted(errors_, "place"), first_error_));
        }
        return all;
    }

    const imports::Options& options_;
    imports::Importer importer_;
    std::uint64_t room_;
    std::map<CpuId, Source> sources_;
    std::pair<const CpuId, Source>* latest_ = nullptr;
    std::map<TaskId, CpuId> threads_;  ///< A thread with a ring of its own stands for a CPU.
    std::optional<CpuId> thread_;

    std::set<std::string> missing_;
    std::uint64_t unreadable_ = 0;
    Address first_unreadable_{};
    std::uint64_t foreign_ = 0;
    std::uint64_t errors_ = 0;
    std::string first_error_;
};

}  // namespace

bool holds_trace(const std::filesystem::path& path) {
    std::error_code ignored;
    return std::filesystem::is_directory(path, ignored) || perf::is_perf_data(path);
}

imports::Result import_trace(const imports::Options& options) try {
    TraceImport visitor(options);
    try {
        decode_folder(options.source, visitor, options.symfs, options.buffer);
    } catch (const TraceImport::Full&) {
        return visitor.finish(true);
    }
    return visitor.finish(false);
} catch (const std::length_error& error) {
    throw InputError(options.source.string(), error.what());
}

}  // namespace tracefab::decode
