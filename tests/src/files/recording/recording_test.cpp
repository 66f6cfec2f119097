#include <zstd.h>

#include <random>

#include "files/recording/reader.hpp"
#include "files/recording/writer.hpp"
#include "support/catch.hpp"
#include "support/host.hpp"
#include "tracefab/formats/isa/aarch64.hpp"
#include "workload/replay.hpp"

namespace tracefab::test {
namespace {

using Catch::Contains;
using Events = std::vector<CpuEvent>;

Mapping mapping_named(const std::string& path) {
    return {Address{0x1000}, 0x2000, 1, path, std::make_shared<const Bytes>(Bytes{1, 2, 3})};
}

/// Blocks of mixed instruction sizes at `places` addresses, with a trap now and then.
Events random_events(std::size_t count, std::uint32_t places) {
    std::mt19937 random(places);
    Events events;
    while (events.size() < count) {
        const std::uint64_t place = random() % places;
        if (random() % 50 == 0) {
            events.emplace_back(Trap{TrapKind::SystemCall, Address{place}});
            continue;
        }
        events.emplace_back(Block{.start = Address{place * 64},
                                  .next = Address{place * 2},
                                  .short_mask = place % 2,
                                  .count = static_cast<std::uint32_t>(1 + place % 5),
                                  .branch = BranchKind::Call,
                                  .taken = true});
    }
    return events;
}

Block block_at(std::uint64_t place) {
    return {.start = Address{place * 64},
            .next = Address{place * 64 + 4 * (1 + place % 5)},
            .count = static_cast<std::uint32_t>(1 + place % 5)};
}

/// A loop that now and then starts again early, or has a trap.
Events looping_events(std::size_t count) {
    std::mt19937 random(1);
    Events events;
    for (std::uint64_t place = 0; events.size() < count; place = random() % 20 == 0 ? 0 : (place + 1) % 23) {
        events.emplace_back(block_at(place));
        if (random() % 60 == 0) {
            events.emplace_back(Trap{TrapKind::SystemCall, Address{place}});
        }
    }
    return events;
}

/// Each trap sleeps for as many nanoseconds as its address.
void write_tasks(const std::filesystem::path& path, const std::vector<Events>& tasks, const std::string& image = "/a") {
    RecordingWriter writer(path);
    std::uint32_t id = 0;
    for (const Events& events : tasks) {
        const TaskId parent{id++};
        writer.begin_task({TaskId{id}, parent, &aarch64::isa, "task", {mapping_named(image)}});
        for (const CpuEvent& event : events) {
            if (const auto* trap = std::get_if<Trap>(&event)) {
                writer.add(*trap, {.sleep = nanoseconds(raw(trap->return_address)), .mappings = {mapping_named("/b")}});
            } else {
                writer.add(std::get<Block>(event));
            }
        }
    }
    writer.finish(true);
}

Events drain(EventSource&& source, std::size_t most = SIZE_MAX) {
    Events events;
    for (; events.size() < most && source.peek() != nullptr; source.pop()) {
        events.push_back(*source.peek());
    }
    return events;
}

/// The first events that are left when `retired` instructions are gone.
Events skip_by_hand(const Events& events, std::uint64_t retired, std::size_t most) {
    Events rest;
    for (auto event = events.begin(); event != events.end() && rest.size() < most; ++event) {
        const auto* block = std::get_if<Block>(&*event);
        if (retired == 0) {
            rest.push_back(*event);
        } else if (block != nullptr && retired < block->count) {
            std::get<Block>(rest.emplace_back(*block)).split_front(static_cast<std::uint32_t>(retired));
            retired = 0;
        } else if (block != nullptr) {
            retired -= block->count;
        }
    }
    return rest;
}

std::string error_on_opening(const std::filesystem::path& path, const std::string& content) {
    write_file(path, content);
    try {
        const RecordingReader reader(path);
    } catch (const InputError& error) {
        return error.what();
    }
    return "accepted";
}

TEST_CASE("every task of a recording comes back as it was written") {
    const ScratchDir scratch;
    const std::vector<Events> tasks{random_events(80'000, 1'000'000), {}, random_events(1000, 7)};
    write_tasks(scratch / "a.tfr", tasks);
    const auto reader = std::make_shared<RecordingReader>(scratch / "a.tfr");
    REQUIRE(reader->tasks().size() == 3);
    CHECK(reader->chunk_count(0) > 2);
    CHECK(reader->was_cut());
    CHECK(reader->tasks()[2].parent == TaskId{2});
    for (std::size_t task = 0; task < tasks.size(); ++task) {
        CHECK(bool{drain(Replay(reader, task, 0)) == tasks[task]});
    }
    const Mapping& mapping = reader->tasks()[0].initial_mappings.at(0);
    CHECK(std::tuple(raw(mapping.start), mapping.size, mapping.file_offset, mapping.path, *mapping.file) ==
          std::tuple(0x1000U, 0x2000U, 1U, "/a", Bytes{1, 2, 3}));
}

TEST_CASE("blocks that often follow one another are recorded as paths, and come back as they were") {
    const ScratchDir scratch;
    const Events events = looping_events(100'000);
    write_tasks(scratch / "a.tfr", {events});
    const auto reader = std::make_shared<RecordingReader>(scratch / "a.tfr");
    CHECK(bool{drain(Replay(reader, 0, 0)) == events});
    std::size_t paths = 0;
    for (std::size_t number = 0; number < reader->chunk_count(0); ++number) {
        paths += reader->share_chunk(0, number)->order.size();
    }
    CHECK(paths < events.size() / 4);
}

TEST_CASE("a table that is full of paths gives way to another, wherever the blocks were cut on their way in") {
    constexpr std::size_t places = 40;
    std::vector<PathTable::Number> numbers(2'000'000);
    std::minstd_rand random(1);
    for (std::size_t index = 0; index < numbers.size(); ++index) {
        numbers[index] = static_cast<PathTable::Number>(index < places ? index : random() % places);
    }
    const ScratchDir scratch;
    for (const std::size_t piece : {1001, 70'001}) {
        RecordingWriter writer(scratch / std::to_string(piece));
        TaskWriter& task = writer.add_task({.id = TaskId{1}, .isa = &aarch64::isa});
        for (std::size_t place = 0; place < places; ++place) {
            REQUIRE(task.number_of(block_at(place)) == place);
        }
        for (std::size_t first = 0; first < numbers.size(); first += piece) {
            task.add(std::span(numbers).subspan(first, std::min(piece, numbers.size() - first)));
        }
        writer.finish(true);
    }
    CHECK(bool{read_file(scratch / "1001") == read_file(scratch / "70001")});

    const auto reader = std::make_shared<RecordingReader>(scratch / "1001");
    CHECK(reader->share_chunk(0, 0)->table != reader->share_chunk(0, reader->chunk_count(0) - 1)->table);
    std::vector<PathTable::Number> read;
    for (Replay replay(reader, 0, 0); replay.peek() != nullptr; replay.pop(replay.at_hand().size())) {
        REQUIRE(bool{replay.at_hand().block(0) == block_at(numbers.at(read.size()))});
        read.insert(read.end(), replay.at_hand().order.begin(), replay.at_hand().order.end());
    }
    CHECK(bool{read == numbers});
}

/// The instructions before each trap, with its sleep; and last, those before the end.
std::vector<std::pair<std::uint64_t, std::uint64_t>> stops_of(Replay&& replay) {
    std::vector<std::pair<std::uint64_t, std::uint64_t>> stops(1);
    for (; const CpuEvent* event = replay.peek(); replay.pop()) {
        if (const auto* block = std::get_if<Block>(event)) {
            stops.back().first += block->count;
        } else {
            stops.back().second = whole_nanoseconds(replay.request().sleep);
            stops.emplace_back();
        }
    }
    return stops;
}

TEST_CASE("an outline has each trap where the recording has it, and reads no chunk") {
    const ScratchDir scratch;
    Events events = looping_events(1000);
    const Block longest{.next = Address{4ULL * UINT32_MAX}, .count = UINT32_MAX};
    events.insert(events.begin() + 500, 3, longest);
    write_tasks(scratch / "a.tfr", {events});
    const auto whole = std::make_shared<RecordingReader>(scratch / "a.tfr");
    const auto expected = stops_of(Replay(whole, 0, 0));
    REQUIRE(expected.size() > 10);

    // The chunk follows the two images.
    std::string file = read_file(scratch / "a.tfr");
    std::size_t chunk = recording::header_size;
    for (int image = 0; image < 2; ++image) {
        chunk += ZSTD_findFrameCompressedSize(&file[chunk], file.size() - chunk);
    }
    file[chunk] = 0;
    write_file(scratch / "a.tfr", file);
    const auto outline = std::make_shared<RecordingReader>(RecordingReader::OutlineOf{*whole});
    CHECK(stops_of(Replay(outline, 0, 0)) == expected);
    CHECK_THROWS_WITH(Replay(scratch / "a.tfr"), Contains("fail their checksum"));
}

TEST_CASE("a trap's request lasts while the blocks after it are looked at") {
    const ScratchDir scratch;
    const Block block{.start = Address{0}, .next = Address{4}, .count = 1};
    write_tasks(scratch / "a.tfr",
                {{Trap{TrapKind::SystemCall, Address{7}}, block, Trap{TrapKind::DataFault, Address{9}}}});
    Replay replay(scratch / "a.tfr");
    replay.peek();
    replay.pop();
    CHECK(bool{*replay.peek() == CpuEvent{block}});
    CHECK(replay.request().sleep == nanoseconds(7));
    CHECK(replay.request().mappings.at(0).path == "/b");
}

TEST_CASE("a replay can start at any instruction") {
    const ScratchDir scratch;
    const Events events = GENERATE(true, false) ? random_events(80'000, 1'000'000) : looping_events(300'000);
    write_tasks(scratch / "a.tfr", {events});
    const auto reader = std::make_shared<RecordingReader>(scratch / "a.tfr");
    const std::uint64_t second = reader->share_chunk(0, 1)->marks.front();
    CHECK(reader->chunk_after(0, second + 1) == 1);
    const std::uint64_t total = reader->tasks()[0].instructions;
    for (const std::uint64_t centre : {std::uint64_t{2}, second, total / 2, total}) {
        for (std::uint64_t retired = centre - 2; retired <= centre + 2; ++retired) {
            CAPTURE(retired);
            CHECK(bool{drain(Replay(reader, 0, retired), 300) == skip_by_hand(events, retired, 300)});
        }
    }
}

TEST_CASE("a recording has its name only once it is finished") {
    const ScratchDir scratch;
    {
        RecordingWriter writer(scratch / "a.tfr");
        writer.begin_task({.id = TaskId{1}, .isa = &aarch64::isa});
        CHECK_FALSE(std::filesystem::exists(scratch / "a.tfr"));
    }
    CHECK(std::filesystem::is_empty(scratch.path()));
}

TEST_CASE("a recording that is cut off anywhere, or has any byte changed, is refused at open") {
    const ScratchDir scratch;
    const std::filesystem::path path = scratch / "a.tfr";
    write_tasks(path, {random_events(100, 7)});
    const std::string sound = read_file(path);
    REQUIRE(error_on_opening(path, sound) == "accepted");
    for (std::size_t offset = 0; offset < sound.size(); ++offset) {
        CAPTURE(offset);
        REQUIRE_THAT(error_on_opening(path, sound.substr(0, offset)),
                     Contains("a.tfr: byte " + std::to_string(offset) + ": the recording is cut off"));
        std::string damaged = sound;
        damaged[offset] = static_cast<char>(damaged[offset] ^ 0x10);
        REQUIRE_THAT(error_on_opening(path, damaged), Contains("a.tfr: byte "));
    }
    CHECK_THAT(error_on_opening(path, "{ \"format\": 1 }"), Contains("not a recording"));
    CHECK_THAT(error_on_opening(path, "TFRECORD\6" + sound.substr(9)), Contains("format 6"));
}

TEST_CASE("an image's path cannot lead out of the folder that it is written to") {
    const ScratchDir scratch;
    const std::string path = GENERATE(as<std::string>(), "", "a", "/", "/a/", "//a", "/..", "/a/../../b", "/./a",
                                      "/a\nb", std::string("/..\0a", 5));
    write_tasks(scratch / "a.tfr", {{}}, path);
    CHECK_THROWS_WITH(RecordingReader(scratch / "a.tfr"), Contains("the path of an image"));
}

TEST_CASE("a block that no CPU could run is refused") {
    const ScratchDir scratch;
    const Block block = GENERATE(Block{}, Block{.next = Address{8}, .count = 1},
                                 Block{.next = Address{4}, .count = 1, .branch = BranchKind::Call},
                                 Block{.count = 1, .branch = BranchKind{99}, .taken = true});
    write_tasks(scratch / "a.tfr", {{block}});
    CHECK_THROWS_WITH(Replay(scratch / "a.tfr"), Contains("a block is impossible"));
}

/// Replaces the directory, with a checksum to match.
Bytes with_directory(ByteView before, const Bytes& directory) {
    Bytes stored(ZSTD_compressBound(directory.size()));
    stored.resize(ZSTD_compress(stored.data(), stored.size(), directory.data(), directory.size(), 1));
    Bytes file(before.begin(), before.end());
    file.insert(file.end(), stored.begin(), stored.end());
    for (const std::uint64_t field : {before.size(), stored.size(), directory.size()}) {
        put_le(file, field);
    }
    put_le(file, recording::checksum_of(stored));
    file.insert(file.end(), recording::last_magic.begin(), recording::last_magic.end());
    return file;
}

TEST_CASE("a wrong directory with a right checksum is refused, or changes no event") {
    const ScratchDir scratch;
    const std::filesystem::path path = scratch / "a.tfr";
    const Events events = random_events(100, 7);
    write_tasks(path, {events});
    const Bytes file = read_whole_file(path);
    const ByteView trailer = ByteView(file).last(recording::trailer_size);
    const ByteView before = ByteView(file).first(get_le<std::uint64_t>(trailer));
    Bytes sound(get_le<std::uint64_t>(trailer.subspan(16)));
    ZSTD_decompress(sound.data(), sound.size(), &file[before.size()], get_le<std::uint64_t>(trailer.subspan(8)));

    std::size_t refused = 0;
    for (std::size_t offset = 0; offset < sound.size(); ++offset) {
        Bytes directory = sound;
        directory[offset] ^= 0xFF;
        write_whole_file(path, with_directory(before, directory));
        try {
            const bool same = drain(Replay(path)) == events;
            CHECK(same);
        } catch (const InputError&) {
            ++refused;
        }
    }
    CHECK(refused > sound.size() / 2);
    CHECK(refused < sound.size());
}

}  // namespace
}  // namespace tracefab::test
