#include "files/snapshot/stream_writer.hpp"

#include "src/files/toy_trace.hpp"
#include "support/catch.hpp"
#include "support/host.hpp"

namespace tracefab::test {
namespace {

TEST_CASE("each ETM that has bytes gets a stream of just those") {
    const auto input = GENERATE(StreamWriter::Input::Memory, StreamWriter::Input::TracePort);
    std::vector sources{toy_source(0), toy_source(1), toy_source(2)};
    sources[0].name = "etm0";
    Bytes large(200 * kibibyte);
    for (std::size_t index = 0; index < large.size(); ++index) {
        large[index] = static_cast<std::uint8_t>(index * index / 7);
    }
    const Bytes small = toy_run(3).packets;

    const ScratchDir out;
    StreamWriter writer(out / "streams", sources, input);
    writer.write(framed({{0, large}, {2, small}, {5, small}}));
    writer.end_harvest();
    in_pieces(framed({{2, small}}), [&writer](ByteView piece) { writer.write(piece); });
    writer.finish();

    CHECK((read_whole_file(out / "streams/etm0.bin") == large));
    CHECK(read_whole_file(out / "streams/cpu2.bin") == joined(small, small));
    CHECK(std::distance(std::filesystem::directory_iterator(out / "streams"), {}) == 2);
    CHECK(StreamWriter::file_names(sources) == std::vector<std::filesystem::path>{"etm0.bin", "cpu1.bin", "cpu2.bin"});
}

}  // namespace
}  // namespace tracefab::test
