"""TS-MSDA U-Net."""
