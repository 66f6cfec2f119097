// What the ETR says that it waits for.
#include "tracefab/tmc/etr.hpp"

namespace tracefab {

std::optional<Cause> Etr::entry_cause() const {
    // Until its writes are answered, an error may still end the walk.
    if (!is_fetching() || !bursts_.empty() || !axi.empty(AxiChannel::ReadData)) {
        return std::nullopt;
    }
    if (walk_->loops()) {
        return Cause::because(Cause::Kind::Nothing,
                              "the links of its table form a loop at " + hex_text(raw(walk_->entry())), entry_read_at_);
    }
    return walk_->wanted() ? axi.back_pressure(AxiChannel::ReadAddress) : axi.open_request(AxiChannel::ReadData);
}

std::vector<Cause> Etr::output_causes() const {
    std::optional<Cause> cause;
    if (!bursts_.empty() && axi.empty(AxiChannel::WriteResponse)) {
        cause = axi.open_request(AxiChannel::WriteResponse);
    } else if (walk_ && (walk_->room() == 0 || (state() != State::Running && unassigned_ == 0))) {
        cause = entry_cause();
    }
    return cause ? std::vector{*cause} : std::vector<Cause>{};
}

void Etr::list_waits(std::vector<Wait>& waits) const {
    Tmc::list_waits(waits);
    // A flush waits for a prefetch, though writing goes on.
    if (state() == State::Running && must_empty() && walk_ && walk_->room() != 0) {
        add_wait(waits, finishing_flush(), entry_cause());
    }
    if (refuses_reads_) {
        add_wait(waits, axi.taking(AxiChannel::ReadData), axi.back_pressure(AxiChannel::WriteAddress));
        add_wait(waits, axi.taking(AxiChannel::ReadData), axi.back_pressure(AxiChannel::WriteData));
    }
}

}  // namespace tracefab
