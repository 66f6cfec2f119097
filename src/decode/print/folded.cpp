#include <map>
#include <variant>

#include "decode/code.hpp"
#include "decode/print/printer.hpp"
#include "decode/print/time_order.hpp"
#include "decode/stacks/stack_follower.hpp"

namespace tracefab::decode {
namespace {

class FoldedPrinter : public Printer {
public:
    using Printer::Printer;

    void task_forked(TaskId parent, TaskId child, bool is_thread) override {
        follower_.expect_child(parent, child, is_thread);
    }
    void code_in_use(CpuId cpu, const Code& code) override {
        const StackFollower::Program program{
            .cpu = cpu,
            .isa = code.isa,
            .user = copy_of(code.user),
            .kernel = copy_of(code.kernel != nullptr ? code.kernel : code.user),
            .task_name = code.task_name.empty() ? StackTree::Name{} : tree_.name(std::string(code.task_name))};
        if (std::exchange(programs_[cpu], program) != program) {
            order_.add(cpu, program);
        }
    }
    void instructions(const InstructionRange& range) override {
        Printer::instructions(range);
        if (range.count != 0) {
            order_.add(range.where.cpu, range);
        }
    }
    void exception(const Exception& exception) override {
        Printer::exception(exception);
        order_.add(exception.where.cpu, exception);
    }
    void discontinuity(Where where, Discontinuity cause) override {
        Printer::discontinuity(where, cause);
        order_.add(where.cpu, StackFollower::Break{where.cpu, cause});
    }
    void unreadable(Where where, Address address) override {
        Printer::unreadable(where, address);
        order_.add(where.cpu, StackFollower::Break{where.cpu});
    }
    void timestamp(Where where, std::uint64_t value) override { order_.set_time(where.cpu, value); }

private:
    using Event = std::variant<InstructionRange, Exception, StackFollower::Break, StackFollower::Program>;

    void finish(const Totals& /*totals*/) override {
        order_.finish();
        tree_.fold(
            [this](std::string_view stack, std::uint64_t count) { fmt::format_to(text(), "{} {}\n", stack, count); });
    }

    /// Events that wait for their turn outlive the decoder's address spaces.
    const AddressSpace* copy_of(const AddressSpace* space) {
        const auto [copy, is_new] = copies_.try_emplace(space);
        if (is_new && space != nullptr) {
            copy->second = *space;
        }
        return &copy->second;
    }

    StackTree tree_;
    StackFollower follower_{tree_};
    std::map<const AddressSpace*, AddressSpace> copies_;
    std::map<CpuId, StackFollower::Program> programs_;
    TimeOrder<Event> order_{
        [this](const Event& event) { std::visit([this](const auto& known) { follower_.take(known); }, event); }};
};

}  // namespace

Totals print_folded(const Decoding& decoding, std::ostream& out) {
    return FoldedPrinter(out).print(decoding);
}

}  // namespace tracefab::decode
