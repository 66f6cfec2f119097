// What the CATU says that it waits for.
#include <algorithm>

#include "tracefab/tmc/catu.hpp"

namespace tracefab {

std::optional<Cause> Catu::read_cause() const {
    using enum AxiChannel;
    if (reads_.empty()) {
        return out.back_pressure(ReadAddress);
    }
    const bool has_answer = reads_.front().kind == Open::Kind::Refused || !out.empty(ReadData);
    return has_answer ? in.back_pressure(ReadData) : out.open_request(ReadData);
}

std::optional<Cause> Catu::write_cause() const {
    using enum AxiChannel;
    if (writes_.empty()) {
        return write_misses_ ? read_cause() : out.back_pressure(WriteAddress);
    }
    const bool has_answer = writes_.front().kind == Open::Kind::Refused || !out.empty(WriteResponse);
    return has_answer ? in.back_pressure(WriteResponse) : out.open_request(WriteResponse);
}

void Catu::list_waits(std::vector<Wait>& waits) const {
    using enum AxiChannel;
    add_wait(waits, in.sending(ReadData), read_cause());
    add_wait(waits, in.sending(WriteResponse), write_cause());
    add_wait(waits, in.taking(ReadAddress), out.back_pressure(ReadAddress));
    add_wait(waits, out.taking(ReadData), in.back_pressure(ReadData));
    // A lookup's answer queues behind the reads that have passed.
    const std::optional<Cause> address_cause = write_misses_ ? read_cause() : out.back_pressure(WriteAddress);
    const bool takes_data =
        std::any_of(writes_.begin(), writes_.end(), [](const Open& each) { return each.beats_left != 0; });
    add_wait(waits, in.taking(WriteAddress), address_cause);
    add_wait(waits, in.taking(WriteData), takes_data ? out.back_pressure(WriteData) : address_cause);
}

}  // namespace tracefab
