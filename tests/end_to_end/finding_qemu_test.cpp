// Which QEMU is used, and what is said when none will do.
#include "end_to_end/tool.hpp"
#include "support/catch.hpp"
#include "support/qemu_log.hpp"
#include "tracefab/formats/isa/aarch64.hpp"

namespace tracefab::test {
namespace {

using Catch::Contains;

/// A machine whose PATH is the folder "bin", and whose cache is the folder "cache".
struct BareHost : Workspace {
    void install(const std::string& file, const std::string& script) const {
        write_file(*this / file, "#!/bin/sh\n" + script + "\n");
        permissions(*this / file, std::filesystem::perms::owner_all);
    }
    /// One that answers as Debian 13's qemu-user does.
    void install_without_plugins(const std::string& file, const std::string& version = "10.0.13") const {
        install(file, "[ $1 != -version ] || { echo 'qemu-aarch64 version " + version +
                          "'; exit; }\necho \"qemu: unknown option 'plugin'\" >&2; exit 1");
    }
    void install_real(const std::string& file) const {
        install(file, ": >" + quoted_word(*this / (file + ".used")) + "\nexec " + quoted_word(qemu_user(aarch64::isa)) +
                          " \"$@\"");
    }
    CommandResult alone(const std::string& arguments) const {
        return shell("PATH=$PWD/bin:$PWD/later XDG_CACHE_HOME=$PWD/cache " + tracefab_program() + " " + arguments);
    }
    CommandResult capture() const { return alone("capture -o a.tfr -- " + quoted_word(workload("sort")) + " 1"); }
};

TEST_CASE("without a QEMU that will do, the error has the fault of each and the command that fetches one") {
    const BareHost host;
    std::string fault = "it is not in PATH";
    SECTION("none") {}
    SECTION("no plugins") {
        host.install_without_plugins("bin/qemu-aarch64");
        fault = "bin/qemu-aarch64 is QEMU 10.0.13, built without plugins";
    }
    SECTION("too old") {
        host.install_without_plugins("bin/qemu-aarch64", "6.2.0");
        fault = "is QEMU 6.2.0, older than 7.2";
    }
    SECTION("broken") {
        host.install("bin/qemu-aarch64", "echo 'a library is missing'; exit 127");
        fault = "a library is missing";
    }
    const CommandResult result = host.capture();
    CHECK(result.status == 2);
    CHECK_THAT(result.err, Contains(fault) && Contains("run `tracefab capture --prepare`"));
}

TEST_CASE("the user's own QEMU is used if it has plugins, and otherwise the prepared one") {
    const BareHost host;
    const std::string prepared = "cache/tracefab/qemu-user/bin/qemu-aarch64";
    host.install_without_plugins("bin/qemu-aarch64");
    host.install_real(prepared);
    CHECK(host.capture().status == 0);
    CHECK(remove(host / (prepared + ".used")));

    const std::string own = GENERATE("later/qemu-aarch64", "later/qemu-execve-aarch64");
    host.install_real(own);
    CHECK(host.capture().status == 0);
    CHECK(exists(host / (own + ".used")));
    CHECK(!exists(host / (prepared + ".used")));
}

TEST_CASE("a QEMU that has passed its trial is noted, and tried again once it has changed") {
    const BareHost host;
    create_directories(host / "bin");
    create_symlink(qemu_user(aarch64::isa), host / "bin/qemu-aarch64");
    CHECK(host.capture().status == 0);
    const std::string first = read_file(host / "a.tfr");
    CHECK(host.capture().status == 0);
    CHECK(read_file(host / "a.tfr") == first);

    remove(host / "bin/qemu-aarch64");
    std::filesystem::create_symlink("/bin/false", host / "bin/qemu-aarch64");
    CHECK_THAT(host.capture().err, Contains("does not tell its version"));
}

TEST_CASE("a guest's QEMU that will not do is bad input, and no commit that git bisect should skip") {
    const BareHost host;
    create_directories(host / "cache/tracefab");
    create_directory_symlink(prepared_dir(), host / "cache/tracefab/linux");
    const auto [version, fault] = GENERATE(table<std::string, std::string>({{"", "not in PATH"},
                                                                            {"7.2.22", "without plugins"},
                                                                            {"7.2.8", "only 7.2, from"},
                                                                            {"10.0.13", "only 7.2, from"}}));
    if (!version.empty()) {
        host.install_without_plugins("bin/qemu-system-aarch64", version);
    }
    const CommandResult result = host.alone("linux --platform juno -- true");
    CHECK(result.status == 2);
    CHECK_THAT(result.err, Contains(fault) && Contains("run `tracefab linux --prepare`"));
    CHECK(!exists(host.out()));
}

TEST_CASE("preparing takes nothing from an archive that Debian has not signed") {
    const BareHost host;
    for (const char* suite : {"bookworm", "bookworm-backports", "trixie"}) {
        write_file(host / "archive/dists" / suite / "Release", "Components: main\n");
    }
    const std::string script = GENERATE("prepare-qemu \"file://$PWD/archive\" cache qemu-user qemu-aarch64",
                                        "prepare-linux \"file://$PWD/archive\" cache 6.12");
    const CommandResult result = host.shell(quoted_word(build_dir() / "share/tracefab/") + script);
    CHECK(result.status == 2);
    CHECK_THAT(result.err, Contains("is not signed") && Contains("--mirror URL"));
    CHECK(host.shell("ls cache").out == "lock\n");
}

TEST_CASE("the mirror that the user names is the one that is asked") {
    const BareHost host;
    const CommandResult result =
        host.shell("XDG_CACHE_HOME=$PWD " + tracefab_program() + " linux --prepare --mirror file://$PWD/absent");
    CHECK(result.status == 2);
    CHECK_THAT(result.err, Contains("/absent; another"));
}

}  // namespace
}  // namespace tracefab::test
