// The Verilated core with its bus masters, behind a C interface for hdsim/cosim/native.py.
#include <cstring>
#include <random>

#include "Vtop.h"
#if VM_TRACE
#include "verilated_vcd_c.h"
#endif
#if VM_COVERAGE
#include "verilated_cov.h"
#endif

namespace {
constexpr int PATIENCE = 1000;  // cycles for one register access

struct Bench {
    VerilatedContext context;
    Vtop top{&context};
    uint64_t cycles = 0;
    std::minstd_rand random;
#if VM_TRACE
    VerilatedVcdC trace;
#endif

    void edge(int level) {
        top.clk = level;
        top.eval();
#if VM_TRACE
        trace.dump(10 * cycles + 5 * level);
#endif
    }
    // No output follows an input within a cycle, so handshakes can be read before the tick that makes them.
    void tick() {
        edge(0);
        edge(1);
        cycles++;
    }
};
}  // namespace

extern "C" {
Bench* bench_open(const char* waveform) {
    Bench* b = new Bench;
#if VM_TRACE
    b->context.traceEverOn(true);
    b->top.trace(&b->trace, 99);
    b->trace.open(waveform);
#endif
    return b;
}

void bench_close(Bench* b, const char* coverage) {
    b->top.final();
#if VM_TRACE
    b->trace.close();
#endif
#if VM_COVERAGE
    b->context.coveragep()->write(coverage);
#endif
    delete b;
}

void bench_wait(Bench* b, uint64_t count, int reset) {
    b->top.rst = reset;
    while (count--) b->tick();
    b->top.rst = 0;
}

// Reads or writes one address `count` times. Returns how many were refused, or -1 if the core hangs.
int64_t bench_access(Bench* b, int write, uint32_t address, uint32_t* words, int64_t count) {
    Vtop& t = b->top;
    int64_t refused = 0;
    t.s_axil_awaddr = t.s_axil_araddr = address;
    t.s_axil_wstrb = 15;
    t.s_axil_bready = t.s_axil_rready = 1;
    for (int64_t i = 0; i < count; i++) {
        t.s_axil_wdata = words[i];
        t.s_axil_awvalid = t.s_axil_wvalid = write;
        t.s_axil_arvalid = !write;
        for (int waited = 0; !(write ? t.s_axil_bvalid : t.s_axil_rvalid); waited++) {
            if (waited == PATIENCE) return -1;
            const bool taken = write ? t.s_axil_awready && t.s_axil_wready : t.s_axil_arready;
            b->tick();
            if (taken) t.s_axil_awvalid = t.s_axil_wvalid = t.s_axil_arvalid = 0;
        }
        refused += (write ? t.s_axil_bresp : t.s_axil_rresp) != 0;
        if (!write) words[i] = t.s_axil_rdata;
        b->tick();
    }
    return refused;
}

// Sends `frames` frames of `beats` beats of `bytes` bytes, and takes `expected` words and their `tlast`s.
// Each side idles with probability `stall`. Returns the words taken, or -1 if beats were left unsent, once
// `patience` cycles pass without a transfer.
int64_t bench_stream(Bench* b, const uint8_t* data, const uint16_t* tags, int64_t frames, int64_t beats,
                     int64_t bytes, uint64_t* words, uint8_t* lasts, int64_t expected, double stall,
                     int64_t patience) {
    Vtop& t = b->top;
    const auto go = [&] { return stall == 0 || b->random() >= stall * b->random.max(); };
    int64_t sent = 0, taken = 0;
    for (int64_t idle = 0; (sent < frames * beats || taken < expected) && idle < patience; idle++) {
        if (!t.s_axis_tvalid && sent < frames * beats && go()) {
            std::memcpy(&t.s_axis_tdata, data + sent * bytes, bytes);
            t.s_axis_tuser = tags[sent / beats];
            t.s_axis_tlast = sent % beats == beats - 1;
            t.s_axis_tvalid = 1;
        }
        t.m_axis_tready = taken < expected && go();
        if (t.m_axis_tvalid && t.m_axis_tready) {
            words[taken] = t.m_axis_tdata;
            lasts[taken++] = t.m_axis_tlast;
            idle = 0;
        }
        const bool accepted = t.s_axis_tvalid && t.s_axis_tready;
        b->tick();
        if (accepted) t.s_axis_tvalid = 0, sent++, idle = 0;
    }
    t.m_axis_tready = 0;
    return sent < frames * beats ? -1 : taken;
}
}
