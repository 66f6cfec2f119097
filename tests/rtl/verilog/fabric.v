// Four inputs, a funnel, an ETF as a FIFO, a replicator and two sinks.
`include "atb.vh"

module fabric (
    input clk,
    input resetn,

    // The registers, which a rising edge of pclk writes all at once.
    input pclk,
    input [3:0] new_enables,
    input [3:0] new_hold_time,
    input [11:0] new_priorities,
    input [9:0] new_etf_capacity,
    input [4:0] new_sync_period,
    input [7:0] new_idfilter0,
    input [7:0] new_idfilter1,

    input [3:0] in_atvalid,
    output [3:0] in_atready,
    input [`BEAT] in0_beat,
    input [`BEAT] in1_beat,
    input [`BEAT] in2_beat,
    input [`BEAT] in3_beat,
    output [3:0] in_afvalid,
    input [3:0] in_afready,
    output [3:0] in_syncreq,

    output [1:0] sink_valid,
    output [`BEAT] sink0_beat,
    output [`BEAT] sink1_beat,
    input [1:0] sink_take,
    input [1:0] sink_request_flush,
    input [1:0] sink_request_sync,
    output [1:0] sink_flushed,
    output [1:0] sink_last_to_flush,

    // The links inside, for the test bench to watch: out of the funnel, the ETF, and the replicator twice.
    output [3:0] link_transfer,
    output [3:0] link_acknowledge,
    output [`BEAT] funnel_beat,
    output [`BEAT] etf_beat,
    output [`BEAT] replicator_beat
);
    // As pins, these would have the simulator work out the arbiter afresh at every call.
    reg [3:0] enables, hold_time;
    reg [11:0] priorities;
    reg [9:0] etf_capacity;
    reg [4:0] sync_period;
    reg [7:0] idfilter0, idfilter1;

    always @(posedge pclk) begin
        {enables, hold_time, priorities} <= {new_enables, new_hold_time, new_priorities};
        {etf_capacity, sync_period} <= {new_etf_capacity, new_sync_period};
        {idfilter0, idfilter1} <= {new_idfilter0, new_idfilter1};
    end

    wire funnel_atvalid, funnel_atready, funnel_afvalid, funnel_afready, funnel_syncreq;
    wire etf_atvalid, etf_atready, etf_afvalid, etf_afready, etf_syncreq;
    wire [1:0] atvalid, atready, afvalid, afready, syncreq;

    assign link_transfer = {atvalid & atready, etf_atvalid && etf_atready, funnel_atvalid && funnel_atready};
    assign link_acknowledge = {afvalid & afready, etf_afvalid && etf_afready, funnel_afvalid && funnel_afready};

    atb_funnel funnel (
        .clk(clk), .resetn(resetn), .enables(enables), .hold_time(hold_time), .priorities(priorities),
        .in_atvalid(in_atvalid), .in_atready(in_atready),
        .in0_beat(in0_beat), .in1_beat(in1_beat), .in2_beat(in2_beat), .in3_beat(in3_beat),
        .in_afvalid(in_afvalid), .in_afready(in_afready), .in_syncreq(in_syncreq),
        .out_atvalid(funnel_atvalid), .out_atready(funnel_atready), .out_beat(funnel_beat),
        .out_afvalid(funnel_afvalid), .out_afready(funnel_afready), .out_syncreq(funnel_syncreq)
    );

    etf_fifo etf (
        .clk(clk), .resetn(resetn), .capacity(etf_capacity), .sync_period(sync_period),
        .in_atvalid(funnel_atvalid), .in_atready(funnel_atready), .in_beat(funnel_beat),
        .in_afvalid(funnel_afvalid), .in_afready(funnel_afready), .in_syncreq(funnel_syncreq),
        .out_atvalid(etf_atvalid), .out_atready(etf_atready), .out_beat(etf_beat),
        .out_afvalid(etf_afvalid), .out_afready(etf_afready), .out_syncreq(etf_syncreq)
    );

    atb_replicator replicator (
        .clk(clk), .resetn(resetn), .idfilter0(idfilter0), .idfilter1(idfilter1),
        .in_atvalid(etf_atvalid), .in_atready(etf_atready), .in_beat(etf_beat),
        .in_afvalid(etf_afvalid), .in_afready(etf_afready), .in_syncreq(etf_syncreq),
        .out_atvalid(atvalid), .out_atready(atready), .out_beat(replicator_beat),
        .out_afvalid(afvalid), .out_afready(afready), .out_syncreq(syncreq)
    );

    wire [`BEAT] sink_beat[0:1];
    assign sink0_beat = sink_beat[0];
    assign sink1_beat = sink_beat[1];

    genvar n;
    generate
        for (n = 0; n < 2; n = n + 1) begin : output_port
            atb_sink sink (
                .clk(clk), .resetn(resetn),
                .atvalid(atvalid[n]), .atready(atready[n]), .beat(replicator_beat),
                .afvalid(afvalid[n]), .afready(afready[n]), .syncreq(syncreq[n]),
                .valid(sink_valid[n]), .front(sink_beat[n]), .take(sink_take[n]),
                .request_flush(sink_request_flush[n]), .request_sync(sink_request_sync[n]),
                .flushed(sink_flushed[n]), .last_to_flush(sink_last_to_flush[n])
            );
        end
    endgenerate
endmodule
