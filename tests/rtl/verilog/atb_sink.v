// A sink that takes a beat, asks for a flush or asks for a sync when its test bench says so.
`include "atb.vh"

module atb_sink (
    input clk,
    input resetn,

    input atvalid,
    output atready,
    input [`BEAT] beat,
    output afvalid,
    input afready,
    output reg syncreq,

    output valid,
    output [`BEAT] front,
    input take,
    input request_flush,
    input request_sync,
    output flushed,
    output last_to_flush
);
    atb_input slice (
        .clk(clk), .resetn(resetn),
        .atvalid(atvalid), .atready(atready), .beat(beat), .afvalid(afvalid), .afready(afready),
        .valid(valid), .front(front), .pop(take && valid),
        .request_flush(request_flush), .flushed(flushed), .last_to_flush(last_to_flush)
    );

    always @(posedge clk) syncreq <= resetn && request_sync;
endmodule
