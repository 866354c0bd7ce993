from fieldcraft.jit.decorators import Direct as Direct
