#include "end_to_end/viewers/browser.hpp"

#include <unistd.h>

#include "config/json_syntax.hpp"
#include "support/catch.hpp"
#include "support/host.hpp"

namespace tracefab::test {

Json in_browser(const std::filesystem::path& page, const std::string& expression) {
    const ScratchDir folder;
    std::filesystem::copy_file(page, folder / "page.html");
    write_file(folder / "frame.html", R"(<!DOCTYPE html><meta charset="utf-8"><body><script>
        onload = () => {
            const page = frames[0].document;
            const all = selector => [...page.querySelectorAll(selector)];
            const texts = selector => all(selector).map(element => element.textContent);
            const answer = JSON.stringify()" +
                                          expression + R"();
            document.documentElement.textContent = answer.replace(/[<>&\u00a0]/g,
                letter => '\\u' + letter.charCodeAt(0).toString(16).padStart(4, '0'));
        };
        </script><iframe src="page.html" width="1200" height="900"></iframe>)");
    const CommandResult result = shell(
        "timeout 120 chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
        "--disable-component-update --disable-sync --allow-file-access-from-files " +
        std::string(geteuid() == 0 ? "--no-sandbox " : "") + "--user-data-dir=" + quoted_word(folder / "profile") +
        " --dump-dom " + quoted_word(folder / "frame.html"));
    INFO(result.out << result.err);
    REQUIRE(result.status == 0);
    const std::size_t start = result.out.find("<html>") + std::string_view("<html>").size();
    return parse_json(result.out.substr(start, result.out.rfind("</html>") - start), "chromium");
}

}  // namespace tracefab::test
