// A dynamic glibc program: prints the numbers on its standard input in order.
#include <array>
#include <cstdio>
#include <cstdlib>

int compare(const void* one, const void* other) {
    const long left = *static_cast<const long*>(one);
    const long right = *static_cast<const long*>(other);
    return static_cast<int>(left > right) - static_cast<int>(left < right);
}

int main() {
    std::array<long, 1024> numbers{};
    std::size_t count = 0;
    while (count < numbers.size() && std::scanf("%ld", &numbers[count]) == 1) {
        ++count;
    }
    std::qsort(numbers.data(), count, sizeof(long), compare);
    std::printf("hello, %zu numbers:", count);
    for (std::size_t index = 0; index < count; ++index) {
        std::printf(" %ld", numbers[index]);
    }
    std::printf("\n");
}
