nexa_layer(lsp USES open)
