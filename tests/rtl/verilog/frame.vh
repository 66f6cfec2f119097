// A frame has 15 slots, each an ID or a data byte, and then a byte with a flag for each even slot: bit {SLOTS, pair}.
localparam [3:0] SLOTS = 15;
localparam [6:0] PADDING_ID = 0;
