#include "software/guest/kernel_reports.hpp"

#include "support/catch.hpp"

namespace tracefab::guest {
namespace {

using ReportKind = KernelReport::Kind;

TEST_CASE("a kernel's report is known by its headline, whatever stands before it") {
    const auto [line, kind] = GENERATE(table<std::string, ReportKind>({
        {"BUG: KASAN: slab-out-of-bounds in tmc_open+0x58/0x90 [coresight_tmc]", ReportKind::Kasan},
        {"WARNING: possible circular locking dependency detected", ReportKind::Lockdep},
        {"WARNING: HARDIRQ-safe -> HARDIRQ-unsafe lock order detected", ReportKind::Lockdep},
        {"[ BUG: Invalid wait context ]", ReportKind::Lockdep},
        {"BUG: sleeping function called from invalid context at kernel/locking/mutex.c:585", ReportKind::Bug},
        {"BUG kmalloc-64 (Not tainted): Poison overwritten", ReportKind::Bug},
        {"WARNING: CPU: 1 PID: 7 at kernel/locking/lockdep.c:99 check_flags+0x10/0x20", ReportKind::Warning},
    }));
    const std::string prefix = GENERATE("", "[    1.234567] ", "[    1.234567][  T123] ", "[   10.000000][    C2] ");
    const std::vector<KernelReport> reports = find_kernel_reports({"first\n" + prefix + line + "\r\nlast\n"});
    REQUIRE(reports.size() == 1);
    CHECK(reports[0].kind == kind);
    CHECK(reports[0].line == line);
}

TEST_CASE("a line that only mentions such a word is no report") {
    CHECK(find_kernel_reports({"[    0.1] Kernel command line: x=BUG: y\n[    0.2] DEBUG: on\n[\n[ 1.0]\n"}).empty());
}

TEST_CASE("a report counts once, in whichever copy of the log it is, and a flood of warnings hides none") {
    std::string flood;
    for (int number = 0; number < 100; ++number) {
        flood += "WARNING: " + std::to_string(number) + "\n";
    }
    const std::vector<KernelReport> reports =
        find_kernel_reports({flood + "[ 1.0] BUG: a\n", "[ 1.0] BUG: a\r\n[ 2.0] BUG: b\r\n"});
    REQUIRE(reports.size() == 10);
    CHECK(reports[8].line == "BUG: a");
    CHECK(reports[9].line == "BUG: b");
}

}  // namespace
}  // namespace tracefab::guest
