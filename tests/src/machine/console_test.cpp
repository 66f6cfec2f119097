#include "machine/console.hpp"

#include "src/machine/board.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

TEST_CASE("a console sends ten bits a character, and one text after another") {
    Console console(10'000);
    CHECK(console.send(milliseconds(5), 20) == milliseconds(25));
    CHECK(console.send(milliseconds(10), 20) == milliseconds(45));
    CHECK(console.send(milliseconds(100), 1) == milliseconds(101));
    CHECK(Console(0).send(milliseconds(5), 20) == milliseconds(5));
}

TEST_CASE("a task waits for the console only until 4096 characters are left") {
    CHECK(Console(10'000).queue(Time{}, 4096) == Time{});
    CHECK(Console(10'000).queue(Time{}, 4100) == milliseconds(4));
}

TEST_CASE("the kernel prints as dmesg does, and waits for the whole line") {
    Board board;
    board.run({[&](Processor& cpu) {
        cpu.delay(microseconds(1'000'042));
        board.machine.print(cpu, "etm0", "hello");
        board.machine.log.debug(cpu.now(), "etm0", "unasked for");
    }});
    const std::string line = "[    1.000042] coresight etm0: hello\n";
    CHECK(board.dmesg() == line);
    CHECK(board.machine.now() == microseconds(1'000'042) + milliseconds(line.size()));
}

}  // namespace
}  // namespace tracefab::test
