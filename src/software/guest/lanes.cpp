#include "software/guest/lanes.hpp"

namespace tracefab::guest {

void Lanes::add(CpuId cpu, std::span<const CpuEvent> events, Context context, Address vector) {
    Lane& lane = lanes_.at(raw(cpu));
    lane.events.insert(lane.events.end(), events.begin(), events.end());
    lane.batches.push_back({lane.resumes, events.size(), context, vector});
}

void Lanes::run() {
    Processor& here = machine_.processors.front();
    Processor* first = nullptr;
    std::size_t elsewhere = 0;
    for (Processor& processor : machine_.processors) {
        if (lanes_[raw(processor.id())].batches.empty()) {
            continue;
        }
        // A lone CPU then needs no other thread.
        if (first == nullptr) {
            first = &processor;
            continue;
        }
        ++elsewhere;
        processor.post([&](Processor& there) {
            run_lane(there, there);
            --elsewhere;
            here.nudge();
        });
    }
    if (first != nullptr) {
        run_lane(*first, here);
    }
    while (elsewhere != 0) {
        here.await_nudge();
    }
}

void Lanes::run_lane(Processor& processor, Processor& thread) {
    Lane& lane = lanes_[raw(processor.id())];
    std::span<CpuEvent> rest = lane.events;
    for (const Batch& batch : lane.batches) {
        if (const Time now = thread.now(); now < batch.start) {
            thread.delay(batch.start - now);
        }
        processor.cpu().set_vectors({batch.vector, batch.vector});
        chronicle_.run(processor, rest.first(batch.size), batch.context);
        rest = rest.subspan(batch.size);
    }
    lane.events.clear();
    lane.batches.clear();
}

}  // namespace tracefab::guest
