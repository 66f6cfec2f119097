// The receiving end of an AXI channel: a slice of two transfers.
module axi_slice #(
    parameter BITS = 1
) (
    input clk,
    input resetn,

    input in_valid,
    output in_ready,
    input [BITS-1:0] in,

    output valid,
    output reg [BITS-1:0] front,
    input pop
);
    reg [BITS-1:0] back;
    reg [1:0] count;

    assign in_ready = count != 2;
    assign valid = count != 0;
    wire push = in_valid && in_ready;
    wire [1:0] kept = count - {1'b0, pop};

    always @(posedge clk) begin
        if (pop) front <= back;
        if (push && kept == 0) front <= in;
        if (push && kept != 0) back <= in;
        count <= resetn ? kept + {1'b0, push} : 0;
    end
endmodule
