#include "host/lock.hpp"

#include <optional>

#include "host/input_error.hpp"
#include "support/catch.hpp"
#include "support/host.hpp"

namespace tracefab::test {
namespace {

TEST_CASE("a lock keeps out flock(1) and other locks until it goes") {
    const ScratchDir folder;
    const Lock::On on = GENERATE(Lock::On::File, Lock::On::Folder);
    const std::filesystem::path path = on == Lock::On::File ? folder / "lock" : folder.path();
    const auto is_free = [&] { return shell("flock --nonblock --shared " + quoted_word(path) + " true").status == 0; };
    std::optional<Lock> lock(std::in_place, path, on);
    CHECK(is_free());
    lock->take_turn();
    CHECK(!is_free());
    CHECK(!Lock(path, on).try_alone());
    lock.reset();
    CHECK(is_free());
    CHECK(Lock(path, on).try_alone());
    CHECK(std::filesystem::is_empty(folder.path()) == (on == Lock::On::Folder));
}

TEST_CASE("only the first to join a lock is alone") {
    const ScratchDir folder;
    const Lock first(folder / "lock");
    CHECK(first.join());
    CHECK(!Lock(folder / "lock").join());
}

TEST_CASE("a lock on what has been replaced is not held, and one in no folder is refused") {
    const ScratchDir folder;
    const Lock lock(folder / "lock");
    std::filesystem::remove(folder / "lock");
    write_file(folder / "lock", "");
    CHECK(!lock.try_alone());
    CHECK_THROWS_AS(Lock(folder / "none/lock"), InputError);
}

}  // namespace
}  // namespace tracefab::test
