// Calls into a library that it maps only after main() has begun.
#include <dlfcn.h>

int main() {
    void* const library = dlopen("libm.so.6", RTLD_NOW);
    const auto cube_root = reinterpret_cast<double (*)(double)>(dlsym(library, "cbrt"));
    return static_cast<int>(cube_root(28));
}
