// QEMU tells no plugin which thread a fatal fault has hit. But that thread prints a line before the process dies.
#pragma once

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

#include "qemu/capture/plugin_state.hpp"

namespace tracefab::qemu {

/// Takes over QEMU's own stderr. The line is dropped, since it speaks of a core file that is never written.
inline void listen_for_last_words() {
    const auto on_write = [](void* /*cookie*/, const char* bytes, std::size_t size) -> ssize_t {
        constexpr std::string_view opening = "qemu: uncaught target signal ";
        const std::string text(bytes, size);
        if (!text.starts_with(opening) || !task.writer.is_attached()) {
            return write(STDERR_FILENO, bytes, size);
        }
        task.writer.ring().fatal_signal = std::atoi(text.c_str() + opening.size());
        return std::ssize(text);
    };
    if (FILE* const stream = fopencookie(nullptr, "w", {.write = on_write})) {
        std::setvbuf(stream, nullptr, _IONBF, 0);
        stderr = stream;
    }
}

}  // namespace tracefab::qemu
