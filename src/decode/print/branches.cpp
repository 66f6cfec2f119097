#include <map>
#include <optional>
#include <unordered_map>
#include <utility>

#include "decode/code.hpp"
#include "decode/print/printer.hpp"
#include "files/elf/symbols.hpp"

namespace tracefab::decode {
namespace {

class BranchPrinter : public EventPrinter {
public:
    using EventPrinter::EventPrinter;

    void code_in_use(CpuId cpu, const Code& code) override { cpus_[cpu].code = code; }
    void instructions(const InstructionRange& range) override {
        EventPrinter::instructions(range);
        Cpu& cpu = cpus_[range.where.cpu];
        arrive(cpu, range.start);
        if (range.taken && !falls_through(range.last)) {
            cpu.branch = {range.where, place(cpu, range.address_of(range.count - 1)), std::string(ending_name(range))};
        }
    }
    void exception(const Exception& exception) override {
        EventPrinter::exception(exception);
        Cpu& cpu = cpus_[exception.where.cpu];
        arrive(cpu, exception.return_address);
        cpu.branch = {exception.where, place(cpu, exception.return_address),
                      "exception: " + exception_name(exception.type)};
    }
    void discontinuity(Where where, Discontinuity cause) override {
        arrive(cpus_[where.cpu], untold);
        EventPrinter::discontinuity(where, cause);
    }
    void unreadable(Where where, Address address) override {
        arrive(cpus_[where.cpu], address);
        EventPrinter::unreadable(where, address);
    }

private:
    static constexpr Address untold{};

    struct Branch {
        Where where;
        std::string from;
        std::string kind;
    };
    struct Cpu {
        Code code;
        std::optional<Branch> branch;  ///< Whose target has yet to show.
    };

    void finish(const Totals& /*totals*/) override {
        for (auto& [number, cpu] : cpus_) {
            arrive(cpu, untold);
        }
    }

    void arrive(Cpu& cpu, Address target) {
        if (const std::optional<Branch> branch = std::exchange(cpu.branch, std::nullopt)) {
            fmt::format_to(line(branch->where), "{} -> {}  {}\n", branch->from, place(cpu, target), branch->kind);
        }
    }

    std::string place(const Cpu& cpu, Address address) {
        if (address == untold) {
            return "?";
        }
        const Mapping* mapping = cpu.code.mapping_at(address);
        if (mapping == nullptr) {
            return fmt::format("{:x} ?", raw(address));
        }
        const auto [name, is_new] = readable_.try_emplace(symbols_.function_at({mapping, 1}, address));
        if (is_new) {
            name->second = readable_name(name->first);
        }
        return fmt::format("{:x} {}", raw(address), name->second);
    }

    std::map<CpuId, Cpu> cpus_;
    Symbols symbols_;
    std::unordered_map<std::string, std::string> readable_;
};

}  // namespace

Totals print_branches(const Decoding& decoding, std::ostream& out) {
    return BranchPrinter(out).print(decoding);
}

}  // namespace tracefab::decode
