#pragma once

#include "os/params.hpp"
#include "os/session.hpp"

namespace tracefab::os {

class PerfSession;

/// `perf record` itself: a task that sleeps until a ring wakes it, and takes time to save what the rings hold.
class PerfTool final : public Daemon {
public:
    PerfTool(PerfSession& session, const ToolParams& params) : session_(session), params_(params) {}

    void notice_data();
    void finish() override;
    Step step(Processor& cpu) override;

private:
    PerfSession& session_;
    ToolParams params_;
    bool has_started_ = false;
    bool has_news_ = false;
    bool is_reading_ = false;
    bool must_finish_ = false;
};

}  // namespace tracefab::os
