// Checks {{ module }} against the integer model's results, with random stalls on both sides.
`timescale 1ns / 1ps
module {{ module }}_tb;
  localparam SAMPLE = {{ sample_bits }}, RESULT = {{ output_bits }}, MASK_START = {{ outputs.mask[0] }}, MEMBERS = {{ config.members }};
  localparam VECTORS = {{ vectors }}, WIDTH = {{ bench.WIDTH }}, HEIGHT = {{ bench.HEIGHT }}, FRAME = WIDTH * HEIGHT;
  localparam LANES = {{ config.lanes }}, LATENCY = {{ latency }};
  localparam TIMEOUT = {{ (vectors * (8 + 4 * cycles * config.lanes) + 2000) | int + options.loadable * (2 * copy_cycles + 8 * words) }};

  reg [SAMPLE+RESULT+1:0] vectors[0:VECTORS-1];  // {tlast, tuser, result, sample}
  reg aclk = 0, aresetn = 0, s_valid = 0, m_ready = 0, has_answered = 0;
  integer sent = 0, received = 0, frames_checked = 0, cycle = 0, first_cycle = 0, seed = 1, member;
  integer allowed = {{ 0 if options.loadable else "VECTORS" }};  // how many samples may be sent so far

  wire [SAMPLE+RESULT+1:0] offered = vectors[sent < VECTORS ? sent : 0];
  wire [RESULT+1:0] expected = vectors[received][SAMPLE+:RESULT+2];
  wire [MEMBERS-1:0] mask = expected[MASK_START+:MEMBERS];
  wire [RESULT+1:0] result;
  wire [32*MEMBERS+63:0] counts;  // {pixels, rejected, accepted}
  reg [32*MEMBERS+63:0] tally = 0, finished_tally = 0;
  wire s_ready, m_valid, count_valid, count_overflow;
  wire [{{ frame_errors | length - 1 }}:0] count_errors{{ "" if options.framed else " = 0" }};
{% if options.loadable %}

  localparam WORDS = {{ words }};
{% for name in ("status", "command", "model_word", "size", "interrupts", "frame_number") %}
  localparam {{ name.upper() }} = {{ registers[name].offset }};
{% endfor %}
  localparam BEGIN = {{ 2 ** registers.command.starts.begin }}, COMMIT = {{ 2 ** registers.command.starts.commit }}, WAITING = {{ 2 ** registers.status.starts.waiting }};
  reg [31:0] second_model[0:WORDS-1];
  reg [{{ address_bits - 1 }}:0] address = 0;
  reg [31:0] wdata = 0;
  reg wvalid = 0, arvalid = 0, is_controlled = 0;
  wire [31:0] rdata;
  wire [1:0] bresp;
  wire wready, bvalid, arready, rvalid, irq;
  integer word;

  task write(input [31:0] offset, input [31:0] value);
    begin
      {address, wdata, wvalid} <= {offset[{{ address_bits - 1 }}:0], value, 1'b1};
      do @(posedge aclk); while (!wready);
      wvalid <= 0;
      do @(posedge aclk); while (!bvalid);
      if (bresp !== 0) $fatal(1, "FAIL: a write to %h was refused", offset);
    end
  endtask

  task expect_register(input [31:0] offset, input [31:0] value);
    begin
      {address, arvalid} <= {offset[{{ address_bits - 1 }}:0], 1'b1};
      do @(posedge aclk); while (!arready);
      arvalid <= 0;
      do @(posedge aclk); while (!rvalid);
      if (rdata !== value) $fatal(1, "FAIL: register %h holds %h, not %h", offset, rdata, value);
    end
  endtask

  // The second model is committed in the middle of a frame, and must wait for its end.
  initial begin
    $readmemh("{{ module }}_second_model.hex", second_model);
    do @(posedge aclk); while (!aresetn);
    write(SIZE, HEIGHT << {{ registers.size.starts.height }} | WIDTH);
    write(INTERRUPTS, {{ 2 ** registers.interrupts.starts.frame }});
    if (irq !== 0) $fatal(1, "FAIL: an interrupt before any frame");
    allowed <= FRAME * {{ bench.FRAMES_BEFORE_CHANGE }} - FRAME / 2;
    write(COMMAND, BEGIN);
    for (word = 0; word < WORDS; word = word + 1) write(MODEL_WORD, second_model[word]);
    do @(posedge aclk); while (sent != allowed);
    write(COMMAND, COMMIT);
    expect_register(STATUS, WAITING);
    allowed <= VECTORS;
    do @(posedge aclk); while (received != VECTORS);
    expect_register(FRAME_NUMBER, VECTORS / FRAME);
    if (irq !== 1) $fatal(1, "FAIL: no interrupt");
    is_controlled <= 1;
  end
{% else %}
  wire is_controlled = 1;
{% endif %}

  {{ module }} core (
      .aclk(aclk), .aresetn(aresetn),
      .s_axis_tdata(offered[SAMPLE-1:0]), .s_axis_tuser(offered[SAMPLE+RESULT]),
      .s_axis_tlast(offered[SAMPLE+RESULT+1]), .s_axis_tvalid(s_valid), .s_axis_tready(s_ready),
      .m_axis_tdata(result[RESULT-1:0]), .m_axis_tuser(result[RESULT]),
      .m_axis_tlast(result[RESULT+1]), .m_axis_tvalid(m_valid), .m_axis_tready(m_ready),
{% if options.loadable %}
      .s_axi_awaddr(address), .s_axi_awvalid(wvalid), .s_axi_awready(),
      .s_axi_wdata(wdata), .s_axi_wstrb(4'hf), .s_axi_wvalid(wvalid), .s_axi_wready(wready),
      .s_axi_bresp(bresp), .s_axi_bvalid(bvalid), .s_axi_bready(1'b1),
      .s_axi_araddr(address), .s_axi_arvalid(arvalid), .s_axi_arready(arready),
      .s_axi_rdata(rdata), .s_axi_rresp(), .s_axi_rvalid(rvalid), .s_axi_rready(1'b1), .irq(irq),
{% elif options.framed %}
      .frame_width(16'(WIDTH)), .frame_height(16'(HEIGHT)),
{% endif %}
{% if options.framed %}
      .count_errors(count_errors),
{% endif %}
      .count_accepted(counts[0+:32*MEMBERS]), .count_rejected(counts[32*MEMBERS+:32]),
      .count_pixels(counts[32*MEMBERS+32+:32]), .count_overflow(count_overflow),
      .count_valid(count_valid));

  initial $readmemh("{{ module }}_vectors.hex", vectors);
  always #5 aclk = !aclk;

  always @(posedge aclk) begin
    cycle <= cycle + 1;
    aresetn <= cycle > 3;
    if (cycle > TIMEOUT) $fatal(1, "FAIL: timed out after %0d masks", received);
    if (aresetn) begin
      // The first batch has no stalls, so that its latency can be measured.
      m_ready <= $random(seed) % 4 != 0;
      if (s_valid && s_ready) sent <= sent + 1;
      if (!s_valid || s_ready)
        s_valid <= sent + s_valid < allowed && (sent < LANES || $random(seed) % 8 != 0);
      if (s_valid && s_ready && sent == 0) first_cycle <= cycle;
      if (m_valid && !has_answered && cycle - first_cycle != LATENCY)
        $fatal(1, "FAIL: the latency is %0d cycles, not %0d", cycle - first_cycle, LATENCY);
      if (m_valid) has_answered <= 1;

      if (count_valid) begin
        if (counts !== finished_tally || {count_overflow, count_errors} !== 0)
          $fatal(1, "FAIL: frame %0d counted %h, not %h", frames_checked, counts, finished_tally);
        frames_checked = frames_checked + 1;
      end
      if (m_valid && m_ready) begin
        if (result !== expected || ^expected === 1'bx)
          $fatal(1, "FAIL: sample %0d gave %h, not %h", received, result, expected);
        if (expected[RESULT]) tally = 0;
        for (member = 0; member < MEMBERS; member = member + 1)
          tally[32*member+:32] = tally[32*member+:32] + mask[member];
        tally[32*MEMBERS+:32] = tally[32*MEMBERS+:32] + (mask == 0);
        tally[32*MEMBERS+32+:32] = tally[32*MEMBERS+32+:32] + 1;
        if (received % FRAME == FRAME - 1) finished_tally = tally;
        received <= received + 1;
      end
      if (received == VECTORS && frames_checked == VECTORS / FRAME && is_controlled) begin
        $display("PASS: %0d masks and the counters of %0d frames", received, frames_checked);
        $finish;
      end
    end
  end
endmodule
