"""The two experiments of the TS-MSDA U-Net paper."""
