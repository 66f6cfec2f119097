#pragma once

#include <string>
#include <vector>

#include "tracefab/base/reporting.hpp"

namespace tracefab::test {

/// While one lives, it takes the place of SystemC's display. Make it after the bench.
class ReportListener {
public:
    ReportListener() {
        lines().clear();
        reporting::set_actions(sc_core::SC_UNSPECIFIED);
        sc_core::sc_report_handler::set_actions(sc_core::SC_WARNING, sc_core::SC_DISPLAY);
        sc_core::sc_report_handler::set_handler(handle);
    }
    ~ReportListener() { sc_core::sc_report_handler::set_handler(sc_core::sc_report_handler::default_handler); }
    ReportListener(const ReportListener&) = delete;
    ReportListener& operator=(const ReportListener&) = delete;

    /// Those of the models, each as "SEVERITY TYPE: TEXT".
    std::vector<std::string>& heard() { return heard_; }

private:
    static void handle(const sc_core::sc_report& report, const sc_core::sc_actions& actions) {
        const std::string type = report.get_msg_type();
        if ((actions & sc_core::SC_DISPLAY) != 0 && type.starts_with("tracefab/")) {
            const std::string severity = report.get_severity() == sc_core::SC_INFO ? "info " : "warning ";
            lines().push_back(severity + type + ": " + report.get_msg());
        }
        sc_core::sc_report_handler::default_handler(report, actions & ~sc_core::SC_DISPLAY);
    }
    /// A handler is a plain function.
    static std::vector<std::string>& lines() {
        static std::vector<std::string> all;
        return all;
    }

    std::vector<std::string>& heard_ = lines();
};

}  // namespace tracefab::test
