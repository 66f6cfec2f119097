#include "workload/import/log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "text/wording.hpp"
#include "tracefab/formats/isa/aarch64.hpp"
#include "workload/import/csv_log.hpp"
#include "workload/import/tarmac_log.hpp"

namespace tracefab::imports {
namespace {

/// Rows that are odd in one way.
struct Oddity {
    std::uint64_t count = 0;
    LogRow first;

    void add(const LogRow& row) { first = count++ == 0 ? row : first; }
};

class LogImport {
public:
    LogImport(const Options& options, const Isa& isa, const LineReader& lines)
        : options_(options),
          lines_(lines),
          space_(options.code),
          importer_(options),
          code_(importer_.table_of(isa, space_)) {}

    template <class Log>
    Result run(Log log) {
        LogRow row;
        try {
            bool has_more = log.read(row);
            for (; has_more && taken_ < options_.max_instructions; has_more = log.read(row)) {
                take(row);
            }
            require_instructions();
            Result result = importer_.finish(has_more, leads());
            result.warnings = options_.keeps_times ? log.warnings() : std::vector<std::string>{};
            add_warnings(result.warnings);
            return result;
        } catch (const std::length_error& error) {
            throw lines_.error_in(row.line, error.what());
        }
    }

private:
    struct Lane {
        Flow* flow = nullptr;
        std::optional<std::uint64_t> first_cycle;
        std::uint64_t cycle = 0;
    };

    Lane& lane_of(CpuId cpu) {
        if (raw(cpu) >= lanes_.size() || lanes_[raw(cpu)].flow == nullptr) [[unlikely]] {
            Flow& flow = importer_.flow_of(cpu);
            lanes_.resize(std::max<std::size_t>(lanes_.size(), raw(cpu) + 1));
            lanes_[raw(cpu)].flow = &flow;
        }
        return lanes_[raw(cpu)];
    }

    void take(const LogRow& row) {
        Lane& lane = lane_of(row.cpu);
        if (!row.is_foreign && !code_.is_aligned(row.address)) [[unlikely]] {
            throw lines_.error_in(row.line, fmt::format("no {} instruction can lie at {:#x}; addresses are hexadecimal",
                                                        code_.isa().name, raw(row.address)));
        }
        if (row.is_foreign || (row.opcode && !code_.learn(row.address, *row.opcode))) [[unlikely]] {
            (row.is_foreign ? foreign_ : replaced_).add(row);
            lane.flow->lose_instructions();
            return;
        }
        const std::uint64_t breaks = lane.flow->unexplained();
        if (!lane.flow->retire(code_, row.address)) [[unlikely]] {
            unknown_.add(row);
            return;
        }
        ++taken_;
        if (lane.flow->unexplained() != breaks && !row.opcode) [[unlikely]] {
            note_break(row);
        }
        lane.flow->note_taken(row.is_taken);
        if (row.cycle && options_.keeps_times) {
            take_time(lane, row);
        }
    }

    /// Interrupts are rare. A log that does not fit its code would replay as a storm of them.
    void note_break(const LogRow& row) {
        constexpr std::uint64_t fewest_telling = 20;
        constexpr std::uint64_t least_spacing = 100;
        breaks_.add(row);
        if (breaks_.count >= fewest_telling && breaks_.count * least_spacing > taken_) {
            throw lines_.error_in(
                breaks_.first.line,
                fmt::format(
                    "the code does not lead to {:#x}, and that happens {} times in the first {}; check that --elf "
                    "names the build that ran and its bias, and that the log lists every instruction",
                    raw(breaks_.first.address), breaks_.count, counted(taken_, "instruction")));
        }
    }

    void take_time(Lane& lane, const LogRow& row) const {
        if (!lane.first_cycle) [[unlikely]] {
            lane.first_cycle = lane.cycle = *row.cycle;
            lane.flow->count_cycles(1);
        }
        if (*row.cycle < lane.cycle || *row.cycle - lane.cycle >= RecordedChunk::untimed) [[unlikely]] {
            throw lines_.error_in(
                row.line,
                fmt::format("CPU {} goes from cycle {} to {}; {}", raw(row.cpu), lane.cycle, *row.cycle,
                            *row.cycle < lane.cycle ? "list each CPU's instructions in the order in which they retired"
                                                    : "a step has at most 4,294,967,294 cycles"));
        }
        lane.flow->count_cycles(*row.cycle - std::exchange(lane.cycle, *row.cycle));
    }

    std::map<CpuId, Cycle> leads() const {
        std::uint64_t earliest = UINT64_MAX;
        for (const Lane& lane : lanes_) {
            earliest = std::min(earliest, lane.first_cycle.value_or(UINT64_MAX));
        }
        std::map<CpuId, Cycle> all;
        for (std::uint32_t cpu = 0; cpu < lanes_.size(); ++cpu) {
            all[CpuId{cpu}] = Cycle{lanes_[cpu].first_cycle.value_or(earliest) - earliest};
            if (all[CpuId{cpu}].count() >= RecordedChunk::untimed) {
                throw std::length_error(
                    fmt::format("CPU {} begins more than 4,294,967,294 cycles after another, which is the limit", cpu));
            }
        }
        return all;
    }

    void require_instructions() const {
        if (importer_.has_instructions()) {
            return;
        }
        if (unknown_.count != 0) {
            throw lines_.error_in(unknown_.first.line,
                                  fmt::format("no --elf has code at {:#x}, or at any later address; addresses are "
                                              "hexadecimal, and ELF@BIAS says where a file was loaded",
                                              raw(unknown_.first.address)));
        }
        throw foreign_.count != 0 ? lines_.error_in(foreign_.first.line, "none of the instructions is A64")
                                  : lines_.error("the log has no instruction");
    }

    void add_warnings(std::vector<std::string>& warnings) const {
        if (breaks_.count != 0) {
            warnings.push_back(
                fmt::format("{} inferred, where the code does not lead to the next row; the first is on line {}",
                            counted(breaks_.count, "interrupt"), breaks_.first.line));
        }
        for (const auto& [oddity, reason] : {std::pair{&unknown_, "no --elf has their code"},
                                             {&foreign_, "they are not A64"},
                                             {&replaced_, "other code had run at their addresses"}}) {
            if (oddity->count != 0) {
                warnings.push_back(fmt::format("{} left out, since {}; the first is {:#x}, on line {}",
                                               counted(oddity->count, "instruction"), reason,
                                               raw(oddity->first.address), oddity->first.line));
            }
        }
    }

    const Options& options_;
    const LineReader& lines_;
    AddressSpace space_;
    Importer importer_;
    CodeTable& code_;
    std::vector<Lane> lanes_;
    std::uint64_t taken_ = 0;
    Oddity unknown_;
    Oddity foreign_;
    Oddity replaced_;
    Oddity breaks_;
};

}  // namespace

Result import_log(const Options& options) {
    LineReader lines(options.source);
    if (!CsvLog::has_header(lines.ahead())) {
        TarmacLog log(lines, options.cycle_length);
        if (options.isa != nullptr && options.isa != &aarch64::isa) {
            throw InputError(lines.name(),
                             fmt::format("this is a Tarmac log, but --elf has {} code", options.isa->name));
        }
        return LogImport(options, aarch64::isa, lines).run(std::move(log));
    }
    if (options.isa == nullptr) {
        throw InputError(lines.name(), "a CSV log has no code; name the program that ran with --elf");
    }
    return LogImport(options, *options.isa, lines).run(CsvLog(lines, options.cycle_length.value_or(1)));
}

}  // namespace tracefab::imports
