// Buffers, unified memory, local memory, a reduction, group algorithms and atomics. The reference
// is the same arithmetic on the host; the numbers are small integers, so it is exact.
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <sycl/sycl.hpp>
#include <vector>

constexpr size_t SIDE = 32, TILE = 8, COUNT = SIDE * SIDE;
using numbers = std::vector<int>;

static void check(const char *name, const numbers &result, const numbers &expected)
{
    std::printf("%s: %s\n", result == expected ? "right" : "wrong", name);
    if (result != expected)
        std::exit(1);
}

static void multiply(sycl::queue &queue, const numbers &input)
{
    numbers result(COUNT), expected(COUNT);
    {
        const sycl::range<2> whole(SIDE, SIDE), tile(TILE, TILE);
        sycl::buffer<int, 2> from(input.data(), whole), to(result.data(), whole);
        queue.submit([&](sycl::handler &handler) {
            sycl::accessor a(from, handler, sycl::read_only);
            sycl::accessor c(to, handler, sycl::write_only, sycl::no_init);
            sycl::local_accessor<int, 2> left(tile, handler), right(tile, handler);
            handler.parallel_for(sycl::nd_range<2>(whole, tile), [=](sycl::nd_item<2> item) {
                size_t row = item.get_global_id(0), column = item.get_global_id(1);
                size_t y = row % TILE, x = column % TILE;
                int sum = 0;
                for (size_t start = 0; start < SIDE; start += TILE) {
                    left[y][x] = a[row][start + x];
                    right[y][x] = a[start + y][column];
                    sycl::group_barrier(item.get_group());
                    for (size_t k = 0; k < TILE; k++)
                        sum += left[y][k] * right[k][x];
                    sycl::group_barrier(item.get_group());
                }
                c[row][column] = sum;
            });
        });
    }
    for (size_t i = 0; i < COUNT; i++)
        for (size_t k = 0; k < SIDE; k++)
            expected[i] += input[i - i % SIDE + k] * input[k * SIDE + i % SIDE];
    check("tiled product", result, expected);
}

static void reduce(sycl::queue &queue, const numbers &input, const int *data)
{
    int *total = sycl::malloc_shared<int>(1, queue);
    *total = 0;
    queue
        .parallel_for(sycl::range<1>(COUNT), sycl::reduction(total, sycl::plus<int>()),
                      [=](sycl::id<1> i, auto &sum) { sum += data[i]; })
        .wait();
    check("reduction", {*total}, {std::accumulate(input.begin(), input.end(), 0)});
    sycl::free(total, queue);
}

static void scan(sycl::queue &queue, const numbers &input, const int *data)
{
    int *sums = sycl::malloc_device<int>(COUNT, queue);
    numbers result(COUNT), expected(COUNT);
    auto launch = queue.parallel_for(sycl::nd_range<1>(COUNT, 128), [=](sycl::nd_item<1> item) {
        size_t i = item.get_global_id(0);
        sums[i] = sycl::inclusive_scan_over_group(item.get_group(), data[i], sycl::plus<int>());
    });
    queue.copy(sums, result.data(), COUNT, launch).wait();
    for (size_t i = 0; i < COUNT; i += 128)
        std::partial_sum(&input[i], &input[i] + 128, &expected[i]);
    check("scan", result, expected);
    sycl::free(sums, queue);
}

static void count(sycl::queue &queue, const numbers &input, const int *data)
{
    using counter = sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device>;
    int *bins = sycl::malloc_host<int>(16, queue);
    auto cleared = queue.fill(bins, 0, 16);
    queue.parallel_for(COUNT, cleared, [=](sycl::id<1> i) { counter(bins[data[i] & 15])++; })
        .wait();
    numbers expected(16);
    for (int number : input)
        expected[number & 15]++;
    check("histogram", numbers(bins, bins + 16), expected);
    sycl::free(bins, queue);
}

int main()
{
    sycl::queue queue(sycl::gpu_selector_v);
    bool is_opencl = queue.get_backend() == sycl::backend::opencl;
    std::printf("interface: %s\n", is_opencl ? "OpenCL" : "Level Zero");
    numbers input(COUNT);
    for (size_t i = 0; i < COUNT; i++)
        input[i] = i * i % 101 - 50;
    multiply(queue, input);
    int *data = sycl::malloc_device<int>(COUNT, queue);
    queue.copy(input.data(), data, COUNT).wait();
    reduce(queue, input, data);
    scan(queue, input, data);
    count(queue, input, data);
    sycl::free(data, queue);
}
