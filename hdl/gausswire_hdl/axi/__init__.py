"""The exported core: AXI4-Stream for video, and AXI4-Lite for a model that can change."""
