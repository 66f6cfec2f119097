// Files that list what a run made: a guest's archive, a folder's manifest, and a line of a sweep's journal.
#include "batch/sweep/journal.hpp"
#include "files/manifest.hpp"
#include "fuzz/targets/helpers.hpp"
#include "software/guest/cpio.hpp"

namespace tracefab::fuzz {
namespace {

Texts listing_seeds() {
    cpio::Writer archive(scratch() / "seed.cpio");
    archive.add("folder/file", 0100644, bytes_of("content"));
    archive.finish();
    write_manifest(scratch() / "manifest", {{"report.json", {12, 34}}, {"symfs/a \"b\"", {}}});
    return {
        test::read_file(scratch() / "seed.cpio"), test::read_file(scratch() / "manifest"),
        sweep::result_as_text(
            {.reason = "why", .failed = {{"outcome", "how"}}, .warnings = {"note"}, .measures = {1, "text", Json()}})};
}

/// The first letter tells the three apart.
void attempt_listing(std::string_view input) {
    if (input.starts_with('{')) {
        const std::string written = sweep::result_as_text(sweep::result_from_text(input));
        require(written.find('\n') == std::string::npos, "a journal's line is broken");
        require_acceptance(
            [&] { require(sweep::result_as_text(sweep::result_from_text(written)) == written, written); });
    } else if (input.starts_with('t')) {
        // A run removes these files.
        for (const auto& [name, fingerprint] : read_manifest(scratch_file("manifest", input))) {
            require(("/out" / name).lexically_normal().string().starts_with("/out/"), name);
        }
    } else {
        for (cpio::Reader archive(scratch_file("input.cpio", input)); archive.next();) {
        }
    }
}

}  // namespace

Target listing_target() {
    return {"listing", Target::Shape::Plain, listing_seeds, attempt_listing};
}

}  // namespace tracefab::fuzz
